/* core/rank/suggest.h: the ten pages to offer a reader. */
#pragma once
#include "core/map/visibility.h"
#include "core/rank/leaders.h"

/* A trail's older pages have no say. */
#define WP_TRAIL_LENGTH 11

typedef enum {
    WP_RANK_BLEND,
    WP_RANK_RULES,
    WP_RANK_FREQUENCY,
    WP_RANK_COOCCURRENCE,
    WP_RANK_PERSONAL,
    WP_RANK_NEIGHBOURS,
    WP_RANK_SPREAD,
    WP_RANK_POPULAR,
    WP_RANK_METHOD_COUNT,
} WpRankMethod;

#define WP_RANK_METHOD_NAMES "blend|rules|frequency|cooccurrence|personal|neighbours|spread|popular"

typedef struct {
    WpRankMethod method;
    WpBonuses bonuses;
    guint min_visitors;
    gboolean rotates;
} WpRankSettings;

/* The settings with the bonuses as tuned for the site, which may be NULL. */
WpRankSettings wp_rank_settings_for(const WpRankSettings *settings, const WpMapSite *site);

/* The settings by which to read a page's learned links: a partner may wait for more visitors. */
static inline WpRankSettings wp_rank_settings_on(const WpRankSettings *settings, const WpMap *map,
                                                 const WpAudience *audience, const WpPage *page) {
    WpRankSettings strictest = *settings;
    if (wp_is_other_site(audience, page->facts.site))
        strictest.min_visitors = MAX(settings->min_visitors, wp_map_min_visitors(map, page->facts.site));
    return strictest;
}

/* Whether a link's votes affect ranking yet. */
static inline gboolean wp_link_counts(const WpLink *link, const WpRankSettings *settings) {
    return link->visitors >= settings->min_visitors;
}

/* Until then, a written link's votes are early ones: they reorder the written links in its own page's list,
 * and do nothing else. Those by symmetry wait, since nobody has left the page by them. */
static inline gboolean wp_link_is_early(const WpLink *link, const WpRankSettings *settings) {
    return link->written && !wp_link_counts(link, settings) &&
           (link->votes[WP_RULE_FREQUENCY] || link->votes[WP_RULE_TRANSITIVITY]);
}

/* The turn for a list that all readers share. It moves on with each click that counts. */
guint64 wp_shared_turn(const WpPage *page, const WpRankSettings *settings);

typedef struct {
    const WpPageId *trail; /* oldest first, ending at the current page */
    guint length;
    guint64 turn; /* picks the near miss that gets the rotating place; 0 rotates nothing */
} WpRankTrail;

/* A current page that the audience may not see gets no suggestions, as an unknown one does. */
void wp_suggest(WpLeaders *list, const WpMap *map, const WpRankSettings *settings, const WpAudience *audience,
                const WpRankTrail *reader);

const char *wp_group_name(WpGroup group);
