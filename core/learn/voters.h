/* core/learn/voters.h: what each voter has done today, in bounded memory. */
#pragma once
#include "core/learn/action.h"

/* Who has voted for what today, as a small number for each key.
 *
 * Entries live in two generations. A new one begins each day, or early when the present one is full, and the
 * oldest is then dropped; so replaying the log from wp_voters_first_event rebuilds all of them. */

typedef struct WpVoters WpVoters;

/* It has room for the votes of at least three clicks for each of so many visitors, in each generation. A
 * value has up to 16 bits, which the keys go without: with 16, one key in some 200 million is taken for
 * another. */
WpVoters *wp_voters_new(guint visitors, guint value_bits);
void wp_voters_free(WpVoters *voters);

/* Call before each event's entries are read or written. */
void wp_voters_begin_event(WpVoters *voters, const WpEvent *event);
gint64 wp_voters_first_event(const WpVoters *voters);

guint64 wp_voter_key(guint64 voter, WpPageId from, WpPageId to, guint64 occasion);

/* Nearly every read misses the processor's cache. Naming several keys first lets those misses overlap. */
void wp_voters_prefetch(const WpVoters *voters, guint64 key);

/* 0 for a key never set. */
guint wp_voters_get(const WpVoters *voters, guint64 key);
void wp_voters_set(WpVoters *voters, guint64 key, guint value);

/* How much of something each client address has taken today, in fixed memory. When there are too many
 * addresses, those that have taken least are forgotten, so none is charged for another and none gets a new
 * start by calling up a crowd. */

typedef struct WpQuota WpQuota;

WpQuota *wp_quota_new(guint16 most_a_day);
void wp_quota_free(WpQuota *quota);

/* Takes one for the event's voter and day. FALSE if none is left. */
gboolean wp_quota_take(WpQuota *quota, const WpEvent *event);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpQuota, wp_quota_free)
