/* core/learn/votes.h: the Bollen-Heylighen rules. A click b-c on a trail that ends a, b votes for b-c
 * (frequency), a-c (transitivity) and c-b (symmetry). */
#pragma once
#include "core/learn/ballots.h"
#include "core/learn/trails.h"

#define WP_VOTES_AN_ADDRESS 20

typedef struct {
    WpMap *map;
    WpBallots *ballots;
    const WpLearnSettings *settings;
    const WpEvent *event;
    WpVisitor *visitor;
    gboolean map_has_it; /* the event lies before the checkpoint: keep the books, leave the map */
    gboolean is_flood;   /* its address has sent so much today that its ballots may have been dropped */
} WpPoll;

static inline const WpLearnSettings *wp_settings_on(const WpPoll *poll, const WpPage *page) {
    return wp_map_learn_settings(poll->map, page->facts.site, poll->settings);
}

/* What an event's voter has done today on one page. */
typedef struct {
    guint8 has_arrived : 1;
    guint8 has_listed : 1;
    guint8 departures : 6; /* that evaporated its votes */
} WpPageBallot;

WpPageBallot wp_page_ballot(const WpPoll *poll, const WpPage *page);
void wp_page_ballot_set(const WpPoll *poll, const WpPage *page, WpPageBallot ballot);

/* Casts the votes for the click that led to `step`: one for each visitor, link, rule and day. */
void wp_votes_cast(const WpPoll *poll, WpStep *step);

/* Brings their weight into line with the step's credit and share, and its page's arrivals with how it was
 * reached. The plain counts stay. */
void wp_votes_update(const WpPoll *poll, WpStep *step);

/* The share of a vote that so much reading earns. */
float wp_credit_for_reading(gint64 milliseconds);

/* What evaporation has left of a vote after so many clicks. */
double wp_votes_left(const WpPoll *poll, const WpPage *from, guint32 clicks_since);

void wp_votes_withdraw(const WpPoll *poll, WpStep *step);
