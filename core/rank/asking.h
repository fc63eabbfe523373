/* core/rank/asking.h: one request for suggestions, and the pieces that the ranking methods share. For the
 * files in core/rank/ alone. */
#pragma once
#include "core/rank/suggest.h"

typedef struct {
    const WpMap *map;
    const WpRankSettings *settings;
    const double *weights; /* by WpWeight */
    WpAudience audience;
    const WpPage
        *trail[WP_TRAIL_LENGTH]; /* the current page first; NULL for one that the audience may not see */
    guint length;
    gboolean has_whole_trail; /* its oldest page began the visit */
    guint64 turn;
    GPtrArray *blocks;      /* the WpControl that hold on the current page; NULL if none does */
    const WpGroups *groups; /* NULL unless the blend gives the reader the links of theirs */
    WpMembership membership;
} WpAsking;

/* The page, if the audience may see it. */
static inline const WpPage *wp_asking_page(const WpAsking *asking, WpPageId id) {
    return wp_may_show_id(asking->map, id, &asking->audience) ? wp_map_page(asking->map, id) : NULL;
}

/* Its page, if enough visitors vouch for it and the audience may see it. */
static inline const WpPage *wp_companion_page(const WpAsking *asking, const WpCompanion *companion) {
    return companion->visitors >= asking->settings->min_visitors ? wp_asking_page(asking, companion->to)
                                                                 : NULL;
}

/* Whether a page that may be seen is also worth offering: it is none of the trail's latest `left_out`. */
gboolean wp_asking_may_offer(const WpAsking *asking, const WpPage *page, guint left_out);

/* The pages that a reader of `page` is likeliest to open next, with their chances as scores: its clicks, and
 * while those are few, its written links. Those that only the other two rules tie to it are shortcuts. */
void wp_likely_next(const WpAsking *asking, const WpPage *page, WpLeaders *likely);

/* Whether any of the current page's links has early votes, and the above for that page with those too. */
gboolean wp_has_early_votes(const WpAsking *asking);
void wp_likely_next_early(const WpAsking *asking, WpLeaders *likely);

/* Whether the place is lent by the turn, so that early votes leave it alone. */
static inline gboolean wp_place_is_lent(const WpAsking *asking, guint place) {
    return asking->turn && place == WP_LIST_LENGTH - 1;
}

/* The entry for a page that the current one has a written or learned link to, with that as its reason. */
gboolean wp_explain_link(const WpAsking *asking, const WpPage *to, gboolean is_written, WpRanked *entry);

/* Appends the pages that are most often linked from where the current one is. It needs no study. */
void wp_append_cocited(const WpAsking *asking, WpLeaders *list);

/* The methods, each of which fills an empty list. */
void wp_rank_blend(const WpAsking *asking, WpLeaders *list);
void wp_rank_by_rules(const WpAsking *asking, WpLeaders *list);
void wp_rank_by_cooccurrence(const WpAsking *asking, WpLeaders *list);
void wp_rank_by_neighbours(const WpAsking *asking, WpLeaders *list);
void wp_rank_by_spreading(const WpAsking *asking, WpLeaders *list);
void wp_rank_by_popularity(const WpAsking *asking, WpLeaders *list);
