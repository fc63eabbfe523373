#include "proxy/relay/sampler.h"

#include <string.h>
#include <xxhash.h>

#include "core/rate.h"
#include "proxy/relay/filter.h"

#define SLOTS 16384
#define TURN_MS 1000
#define TURNS_AT_ONCE 5
/* A page that differs on every request would be read without end, so such pages share an allowance. */
#define CHANGES_OF_A_RESTLESS_PAGE 3
#define LATELY_MS ((gint64)2 * 60 * 1000)
#define REPEATS_A_SECOND 2
#define REPEATS_AT_ONCE 30
#define SPOT_CHECKS_A_SECOND 2
#define SPOT_CHECKS_AT_ONCE 30
#define REMEMBERED_MS ((gint64)10 * 60 * 1000)
/* A proof may have come before the crawler, or have been taken back since. */
#define PROOF_REMEMBERED_MS 5000

typedef struct {
    WpSampleKey key;
    gint64 made_at;
    WpRate turns;
    guint changes; /* of the body, in a row */
} Slot;

struct WpSampler {
    WpRate repeats, spot_checks;
    Slot slots[SLOTS];
};

WpSampler *wp_sampler_new(void) {
    return g_new0(WpSampler, 1);
}

void wp_sampler_free(WpSampler *sampler) {
    g_free(sampler);
}

static guint32 fold_in(guint32 hash, const char *text) {
    return hash * 1000003U + (text ? g_str_hash(text) : 0);
}

gboolean wp_sampler_wants(WpSampler *sampler, const WpUrl *url, const WpResponse *response,
                          gboolean is_anonymous, gboolean is_to_outsider, gint64 now, WpSampleKey *key) {
    static const char *const telling[] = {"ETag", "Last-Modified", "X-Robots-Tag", "Location"};
    key->page = fold_in(g_str_hash(url->origin), url->path) * 4 + (is_to_outsider ? 2 : 0) + !is_anonymous;
    key->version = response->status + (guint32)response->body_length * 1000;
    for (gsize i = 0; i < G_N_ELEMENTS(telling); i++)
        key->version = fold_in(key->version, wp_response_header(response, telling[i]));
    /* Only an anonymous page is sampled with its body, which may change while its header stays the same. */
    gboolean header_tells = response->status != 200 || !is_anonymous ||
                            wp_response_header(response, "ETag") ||
                            wp_response_header(response, "Last-Modified");
    Slot *slot = &sampler->slots[key->page % SLOTS];
    if (header_tells && slot->key.page == key->page && slot->key.version == key->version &&
        now - slot->made_at < (is_to_outsider && is_anonymous ? PROOF_REMEMBERED_MS : REMEMBERED_MS))
        return FALSE;
    key->is_urgent = header_tells || wp_response_header(response, "X-Robots-Tag");
    return wp_rate_take(&slot->turns, now * 1000, (gint64)TURN_MS * 1000, TURNS_AT_ONCE);
}

gboolean wp_sampler_wants_crawled(WpSampler *sampler, WpSampleKey key, gint64 now) {
    const Slot *slot = &sampler->slots[key.page % SLOTS];
    return (slot->key.page == key.page && slot->key.version != key.version) ||
           wp_rate_take(&sampler->spot_checks, now * 1000, G_USEC_PER_SEC / SPOT_CHECKS_A_SECOND,
                        SPOT_CHECKS_AT_ONCE);
}

gboolean wp_sampler_wants_body(WpSampler *sampler, const GByteArray *body, gint64 now, WpSampleKey *key) {
    if (key->is_urgent || !body || body->len == 0)
        return TRUE;
    const Slot *slot = &sampler->slots[key->page % SLOTS];
    key->body = (guint32)XXH3_64bits(body->data, body->len);
    return slot->key.page != key->page || now - slot->made_at >= LATELY_MS ||
           (key->body != slot->key.body && slot->changes < CHANGES_OF_A_RESTLESS_PAGE) ||
           wp_rate_take(&sampler->repeats, now * 1000, G_USEC_PER_SEC / REPEATS_A_SECOND, REPEATS_AT_ONCE) ||
           wp_may_say_noindex(body);
}

void wp_sampler_note_taken(WpSampler *sampler, WpSampleKey key, gint64 now) {
    Slot *slot = &sampler->slots[key.page % SLOTS];
    slot->changes = slot->key.page == key.page && slot->key.body != key.body ? slot->changes + 1 : 0;
    slot->key = key;
    slot->made_at = now;
}
