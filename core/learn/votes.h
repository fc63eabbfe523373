/* core/learn/votes.h: the Bollen-Heylighen rules. A click b-c on a trail that ends a, b votes for b-c
 * (frequency), a-c (transitivity) and c-b (symmetry). */
#pragma once
#include "core/learn/ballots.h"
#include "core/learn/trails.h"

typedef struct {
    WpBonuses bonuses;
    guint half_life; /* in clicks leaving a page; 0 keeps everything */
    gboolean dwell;
    guint most_links;
    guint most_visitors;
} WpLearnSettings;

typedef struct {
    WpMap *map;
    WpBallots *ballots;
    const WpLearnSettings *settings;
    const WpEvent *event;
    WpVisitor *visitor;
    gboolean map_has_it; /* the event lies before the checkpoint: keep the books, leave the map */
} WpPoll;

/* Casts the votes for the click that led to `step`: one for each visitor, link, rule and day. */
void wp_votes_cast(const WpPoll *poll, WpStep *step);

/* Brings their weight into line with the step's credit and share. The plain counts stay. */
void wp_votes_update(const WpPoll *poll, WpStep *step);

/* What evaporation has left of a vote after so many clicks. */
double wp_votes_left(const WpPoll *poll, guint32 clicks_since);

void wp_votes_withdraw(const WpPoll *poll, WpStep *step);
