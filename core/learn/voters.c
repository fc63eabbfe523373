#include "core/learn/voters.h"

#define FIRST_SLOTS 1024U
#define SLOTS_A_VISITOR 32
#define FEWEST_SLOTS (1U << 19)
#define MOST_SLOTS (1U << 28)
/* For the entries of the event that fills the generation. */
#define SPARE_ENTRIES 64
/* Bounds the replay at a start, where few events add entries. */
#define MOST_EVENTS 1000000U
#define MOST_VALUE_BITS 16

/* Open addressing at eight bytes an entry, a third of what a GHashTable would take: a slot is a key's upper
 * bits and the value, and 0 when empty. */
typedef struct {
    guint64 *slots;
    guint size, entries, events;
    gint64 first_event, day;
} Generation;

struct WpVoters {
    Generation present, past;
    guint most_entries;
    guint64 value_mask;
};

static Generation generation_new(guint size) {
    return (Generation){.slots = g_new0(guint64, size), .size = size};
}

WpVoters *wp_voters_new(guint visitors, guint value_bits) {
    WpVoters *voters = g_new0(WpVoters, 1);
    voters->value_mask = (1U << value_bits) - 1;
    guint slots = FEWEST_SLOTS;
    while (slots < MOST_SLOTS && slots / SLOTS_A_VISITOR < visitors)
        slots *= 2;
    voters->most_entries = slots / 4 * 3 - SPARE_ENTRIES;
    voters->present = generation_new(FIRST_SLOTS);
    voters->past = generation_new(FIRST_SLOTS);
    return voters;
}

void wp_voters_free(WpVoters *voters) {
    g_free(voters->present.slots);
    g_free(voters->past.slots);
    g_free(voters);
}

void wp_voters_begin_event(WpVoters *voters, const WpEvent *event) {
    Generation *present = &voters->present;
    gint64 day = MAX(present->day, wp_day_of(event->time));
    if (present->events &&
        (day > present->day || present->entries >= voters->most_entries || present->events >= MOST_EVENTS)) {
        g_free(voters->past.slots);
        voters->past = *present;
        *present = generation_new(FIRST_SLOTS);
    }
    if (present->events++ == 0) {
        present->first_event = event->id;
        present->day = day;
    }
}

gint64 wp_voters_first_event(const WpVoters *voters) {
    return voters->past.events ? voters->past.first_event : voters->present.first_event;
}

static guint64 scramble(guint64 bits) {
    bits = (bits ^ bits >> 32) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 29) * G_GUINT64_CONSTANT(0xbf58476d1ce4e5b9);
    return bits ^ bits >> 32;
}

/* `voter` is already a keyed hash, so nobody can aim at another's key. */
guint64 wp_voter_key(guint64 voter, WpPageId from, WpPageId to, guint64 occasion) {
    guint64 key = scramble(scramble(scramble(voter) ^ ((guint64)from << 32 | to)) ^ occasion);
    return key | G_GUINT64_CONSTANT(1) << 63;
}

static guint64 *slot_for(const WpVoters *voters, const Generation *generation, guint64 key) {
    for (guint64 place = key >> MOST_VALUE_BITS;; place++) {
        guint64 *slot = &generation->slots[place & (generation->size - 1)];
        if (*slot == 0 || (*slot ^ key) <= voters->value_mask)
            return slot;
    }
}

void wp_voters_prefetch(const WpVoters *voters, guint64 key) {
    __builtin_prefetch(&voters->present.slots[key >> MOST_VALUE_BITS & (voters->present.size - 1)]);
    __builtin_prefetch(&voters->past.slots[key >> MOST_VALUE_BITS & (voters->past.size - 1)]);
}

guint wp_voters_get(const WpVoters *voters, guint64 key) {
    wp_voters_prefetch(voters, key); /* most keys are new, so both generations are read */
    guint64 slot = *slot_for(voters, &voters->present, key);
    return (guint)((slot ? slot : *slot_for(voters, &voters->past, key)) & voters->value_mask);
}

static void grow(WpVoters *voters) {
    Generation *present = &voters->present;
    g_autofree guint64 *old_slots = present->slots;
    guint old_size = present->size;
    present->size *= 2;
    present->slots = g_new0(guint64, present->size);
    for (guint i = 0; i < old_size; i++)
        if (old_slots[i])
            *slot_for(voters, present, old_slots[i]) = old_slots[i];
}

void wp_voters_set(WpVoters *voters, guint64 key, guint value) {
    Generation *present = &voters->present;
    if (present->entries >= present->size / 4 * 3)
        grow(voters);
    guint64 *slot = slot_for(voters, present, key);
    present->entries += *slot == 0;
    *slot = (key & ~voters->value_mask) | (value & voters->value_mask);
}

#define SETS 4096
#define WAYS 8

typedef struct {
    guint32 tag;
    guint16 day, taken;
} Account;

struct WpQuota {
    guint16 most_a_day;
    Account sets[SETS][WAYS];
};

WpQuota *wp_quota_new(guint16 most_a_day) {
    WpQuota *quota = g_new0(WpQuota, 1);
    quota->most_a_day = most_a_day;
    return quota;
}

void wp_quota_free(WpQuota *quota) {
    g_free(quota);
}

static guint taken_on(const Account *account, guint16 day) {
    return account->day == day ? account->taken : 0;
}

static Account *account_of(WpQuota *quota, const WpEvent *event) {
    guint16 day = (guint16)wp_day_of(event->time);
    guint64 key = wp_voter_key(wp_event_voter(event), 0, 0, day);
    guint32 tag = (guint32)(key >> 32);
    Account *set = quota->sets[(key >> 8) % SETS];
    Account *least = set;
    for (Account *account = set; account < set + WAYS; account++) {
        if (account->tag == tag && account->day == day)
            return account;
        least = taken_on(account, day) < taken_on(least, day) ? account : least;
    }
    *least = (Account){.tag = tag, .day = day};
    return least;
}

gboolean wp_quota_take(WpQuota *quota, const WpEvent *event) {
    Account *account = account_of(quota, event);
    if (account->taken == quota->most_a_day)
        return FALSE;
    account->taken++;
    return TRUE;
}
