#include "proxy/watch/outcomes.h"

#include <sodium.h>
#include <stdatomic.h>
#include <string.h>

#define SLOTS 16384
#define TAG_BITS 25
#define MINUTE_BITS 22
#define MINUTE_MS 60000

typedef union {
    guint64 word; /* 0 in an empty slot */
    struct {
        guint64 tag : TAG_BITS, minute : MINUTE_BITS, status : 10, skip : 4;
        guint64 forbids_script : 1, forbids_style : 1, forbids_form : 1;
    };
} Slot;

G_STATIC_ASSERT(sizeof(Slot) == sizeof(guint64) && WP_SKIP_COUNT <= 16);

struct WpOutcomes {
    guint8 secret[crypto_shorthash_KEYBYTES];
    _Atomic guint64 slots[SLOTS];
};

WpOutcomes *wp_outcomes_new(void) {
    WpOutcomes *outcomes = g_new0(WpOutcomes, 1);
    crypto_shorthash_keygen(outcomes->secret);
    return outcomes;
}

void wp_outcomes_free(WpOutcomes *outcomes) {
    g_free(outcomes);
}

static guint64 hash_of(const WpOutcomes *outcomes, const char *text) {
    guint64 hash = 0;
    crypto_shorthash((guint8 *)&hash, (const guint8 *)text, strlen(text), outcomes->secret);
    return hash;
}

guint64 wp_outcomes_key(const WpOutcomes *outcomes, const char *origin, const char *path) {
    return hash_of(outcomes, path) ^ (origin ? hash_of(outcomes, origin) : 0);
}

void wp_outcomes_put(WpOutcomes *outcomes, guint64 key, const WpOutcome *outcome, gint64 now) {
    Slot slot = {.tag = key >> (64 - TAG_BITS),
                 .minute = (guint64)now / MINUTE_MS,
                 .status = outcome->status,
                 .skip = outcome->skip,
                 .forbids_script = outcome->forbids_script,
                 .forbids_style = outcome->forbids_style,
                 .forbids_form = outcome->forbids_form};
    atomic_store_explicit(&outcomes->slots[key % SLOTS], slot.word, memory_order_relaxed);
}

gboolean wp_outcomes_get(const WpOutcomes *outcomes, guint64 key, WpOutcome *outcome, gint64 now) {
    Slot slot = {.word = atomic_load_explicit(&outcomes->slots[key % SLOTS], memory_order_relaxed)};
    if (!slot.word || slot.tag != key >> (64 - TAG_BITS))
        return FALSE;
    /* Another thread's clock may be a moment ahead of ours. */
    gint64 minutes = now / MINUTE_MS % (1 << MINUTE_BITS) - (gint64)slot.minute;
    *outcome = (WpOutcome){.skip = (WpSkip)slot.skip,
                           .status = slot.status,
                           .forbids_script = slot.forbids_script,
                           .forbids_style = slot.forbids_style,
                           .forbids_form = slot.forbids_form,
                           .minutes_ago = (guint)MAX(minutes, 0)};
    return TRUE;
}
