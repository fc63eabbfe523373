/* core/learn/ballots.h: who has voted for what today, as one byte for each fingerprint, in bounded memory.
 *
 * Entries live in two generations. A new one begins each day, or early when the present one is full, and
 * the oldest is then dropped; so replaying the log from wp_ballots_first_event rebuilds all of them. */
#pragma once
#include "core/learn/event.h"

typedef struct WpBallots WpBallots;

/* It has room for the votes of at least three clicks for each of so many visitors, in each generation. */
WpBallots *wp_ballots_new(guint visitors);
void wp_ballots_free(WpBallots *ballots);

/* Call before each event's entries are read or written. */
void wp_ballots_begin_event(WpBallots *ballots, const WpEvent *event);
gint64 wp_ballots_first_event(const WpBallots *ballots);

guint64 wp_ballot_key(guint64 voter, WpPageId from, WpPageId to, guint64 occasion);

/* 0 for a key never set. */
guint8 wp_ballots_get(const WpBallots *ballots, guint64 key);
void wp_ballots_set(WpBallots *ballots, guint64 key, guint8 value);
