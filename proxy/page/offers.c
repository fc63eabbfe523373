#include "proxy/page/offers.h"

#include "proxy/rate.h"

#define SLOTS 8192
#define TURN_MS 1000
#define TURNS_AT_ONCE 5
/* A page that differs on every request would be read without end, so pages that were read lately share an
 * allowance. */
#define LATELY_MS ((gint64)2 * 60 * 1000)
#define REPEATS_A_SECOND 2
#define REPEATS_AT_ONCE 30
#define REMEMBERED_MS ((gint64)10 * 60 * 1000)

typedef struct {
    WpOfferKey key;
    gint64 made_at;
    WpRate turns;
} Slot;

struct WpOffers {
    WpRate repeats;
    Slot slots[SLOTS];
};

WpOffers *wp_offers_new(void) {
    return g_new0(WpOffers, 1);
}

void wp_offers_free(WpOffers *offers) {
    g_free(offers);
}

static guint32 fold_in(guint32 hash, const char *text) {
    return hash * 1000003U + (text ? g_str_hash(text) : 0);
}

gboolean wp_offers_want(WpOffers *offers, const WpUrl *url, const WpResponse *response, gboolean is_anonymous,
                        gint64 now, WpOfferKey *key) {
    static const char *const telling[] = {"ETag", "Last-Modified", "X-Robots-Tag", "Location"};
    key->page = fold_in(g_str_hash(url->origin), url->path) * 2 + !is_anonymous;
    key->version = response->status + (guint32)response->body_length * 1000;
    for (gsize i = 0; i < G_N_ELEMENTS(telling); i++)
        key->version = fold_in(key->version, wp_response_header(response, telling[i]));
    /* Only an anonymous page is offered with its body, which may change while its header stays the same. */
    gboolean header_tells = response->status != 200 || !is_anonymous ||
                            wp_response_header(response, "ETag") ||
                            wp_response_header(response, "Last-Modified");
    Slot *slot = &offers->slots[key->page % SLOTS];
    if (header_tells && slot->key.page == key->page && slot->key.version == key->version &&
        now - slot->made_at < REMEMBERED_MS)
        return FALSE;
    gboolean is_repeat = !header_tells && !wp_response_header(response, "X-Robots-Tag") &&
                         slot->key.page == key->page && now - slot->made_at < LATELY_MS;
    return wp_rate_take(&slot->turns, now * 1000, (gint64)TURN_MS * 1000, TURNS_AT_ONCE) &&
           (!is_repeat ||
            wp_rate_take(&offers->repeats, now * 1000, G_USEC_PER_SEC / REPEATS_A_SECOND, REPEATS_AT_ONCE));
}

void wp_offers_note_made(WpOffers *offers, WpOfferKey key, gint64 now) {
    Slot *slot = &offers->slots[key.page % SLOTS];
    slot->key = key;
    slot->made_at = now;
}
