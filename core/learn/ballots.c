#include "core/learn/ballots.h"

#define FIRST_SLOTS 1024U
#define SLOTS_A_VISITOR 32
#define FEWEST_SLOTS (1U << 19)
#define MOST_SLOTS (1U << 28)
/* For the entries of the event that fills the generation. */
#define SPARE_ENTRIES 64
/* Bounds the replay at a start, where few events add entries. */
#define MOST_EVENTS 1000000U
#define VALUE_MASK G_GUINT64_CONSTANT(0xff)

/* Open addressing at eight bytes an entry, a third of what a GHashTable would take: a slot is a key's
 * upper 56 bits and the value, and 0 when empty. */
typedef struct {
    guint64 *slots;
    guint size, entries, events;
    gint64 first_event, day;
} Generation;

struct WpBallots {
    Generation present, past;
    guint most_entries;
};

static Generation generation_new(guint size) {
    return (Generation){.slots = g_new0(guint64, size), .size = size};
}

WpBallots *wp_ballots_new(guint visitors) {
    WpBallots *ballots = g_new0(WpBallots, 1);
    guint slots = FEWEST_SLOTS;
    while (slots < MOST_SLOTS && slots / SLOTS_A_VISITOR < visitors)
        slots *= 2;
    ballots->most_entries = slots / 4 * 3 - SPARE_ENTRIES;
    ballots->present = generation_new(FIRST_SLOTS);
    ballots->past = generation_new(FIRST_SLOTS);
    return ballots;
}

void wp_ballots_free(WpBallots *ballots) {
    g_free(ballots->present.slots);
    g_free(ballots->past.slots);
    g_free(ballots);
}

void wp_ballots_begin_event(WpBallots *ballots, const WpEvent *event) {
    Generation *present = &ballots->present;
    gint64 day = MAX(present->day, wp_day_of(event->time));
    if (present->events &&
        (day > present->day || present->entries >= ballots->most_entries || present->events >= MOST_EVENTS)) {
        g_free(ballots->past.slots);
        ballots->past = *present;
        *present = generation_new(FIRST_SLOTS);
    }
    if (present->events++ == 0) {
        present->first_event = event->id;
        present->day = day;
    }
}

gint64 wp_ballots_first_event(const WpBallots *ballots) {
    return ballots->past.events ? ballots->past.first_event : ballots->present.first_event;
}

static guint64 scramble(guint64 bits) {
    bits = (bits ^ bits >> 32) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 29) * G_GUINT64_CONSTANT(0xbf58476d1ce4e5b9);
    return bits ^ bits >> 32;
}

/* `voter` is already a keyed hash, so nobody can aim at another's key. */
guint64 wp_ballot_key(guint64 voter, WpPageId from, WpPageId to, guint64 occasion) {
    guint64 key = scramble(scramble(scramble(voter) ^ ((guint64)from << 32 | to)) ^ occasion);
    return (key & ~VALUE_MASK) | G_GUINT64_CONSTANT(1) << 63;
}

static guint64 *slot_for(const Generation *generation, guint64 key) {
    for (guint64 place = key >> 8;; place++) {
        guint64 *slot = &generation->slots[place & (generation->size - 1)];
        if (*slot == 0 || (*slot & ~VALUE_MASK) == key)
            return slot;
    }
}

guint8 wp_ballots_get(const WpBallots *ballots, guint64 key) {
    guint64 slot = *slot_for(&ballots->present, key);
    return (guint8)(slot ? slot : *slot_for(&ballots->past, key));
}

static void grow(Generation *generation) {
    g_autofree guint64 *old_slots = generation->slots;
    guint old_size = generation->size;
    generation->size *= 2;
    generation->slots = g_new0(guint64, generation->size);
    for (guint i = 0; i < old_size; i++)
        if (old_slots[i])
            *slot_for(generation, old_slots[i] & ~VALUE_MASK) = old_slots[i];
}

void wp_ballots_set(WpBallots *ballots, guint64 key, guint8 value) {
    Generation *present = &ballots->present;
    if (present->entries >= present->size / 4 * 3)
        grow(present);
    guint64 *slot = slot_for(present, key);
    present->entries += *slot == 0;
    *slot = key | value;
}
