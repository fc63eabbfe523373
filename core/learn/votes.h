/* core/learn/votes.h: the Bollen-Heylighen rules, and co-occurrence. A click b-c on a trail that ends a, b
 * votes for b-c (frequency), a-c (transitivity) and c-b (symmetry). */
#pragma once
#include "core/learn/trails.h"
#include "core/learn/voters.h"

#define WP_VOTES_AN_ADDRESS 20
/* One entry of the voters has that count for every rule. */
#define WP_VOTE_COUNT_BITS 5
G_STATIC_ASSERT(WP_VOTES_AN_ADDRESS < 1 << WP_VOTE_COUNT_BITS);
#define WP_VOTER_BITS (WP_RULE_COUNT * WP_VOTE_COUNT_BITS)

typedef struct {
    WpMap *map;
    WpVoters *voters;
    const WpLearnSettings *settings;
    const WpEvent *event;
    WpVisitor *visitor;
    gboolean map_has_it; /* the event lies before the checkpoint: keep the books, leave the map */
    gboolean is_flood;   /* its address has sent so much today that its voter records may have been dropped */
    WpViewer viewer;
} WpVoting;

static inline const WpLearnSettings *wp_settings_on(const WpVoting *voting, const WpPage *page) {
    return wp_map_learn_settings(voting->map, page->facts.site, voting->settings);
}

/* Casts the votes for the click that led to `view`: one for each visitor, link, rule and day. */
void wp_votes_cast(const WpVoting *voting, WpTrailView *view);

/* Brings their weight into line with the view's credit and share, and its page's arrivals with how it was
 * reached. The plain counts stay. */
void wp_votes_update(const WpVoting *voting, WpTrailView *view);

/* The share of a vote that so much reading earns. */
float wp_credit_for_reading(gint64 milliseconds);

void wp_votes_withdraw(const WpVoting *voting, WpTrailView *view);

/* What a visit teaches beyond its single clicks: where it leads from each page, and which pages it holds
 * together. Both follow a view's present worth, so they need no word that a visit has ended: every view
 * counts as its end until the reader goes on. */

/* Adds the view's page to its visit's list, unless that has it. */
void wp_cooccurrence_join(const WpVoting *voting, WpTrailView *view);

/* Brings what the view has added into line with its credit, and with whether it is still the visit's end. */
void wp_cooccurrence_update(const WpVoting *voting, WpTrailView *view);
