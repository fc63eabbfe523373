/* proxy/page/offers.h: which passing answers are worth the page reader's time. Reading a page costs ten
 * times as much as relaying it, so one loop remembers what it has lately offered, in fixed memory.
 * Threads: the loop's own. */
#pragma once
#include "core/url.h"
#include "proxy/http/message.h"

typedef struct WpOffers WpOffers;

typedef struct {
    guint32 page, version, body;
    gboolean is_urgent; /* its header is news already */
} WpOfferKey;

WpOffers *wp_offers_new(void);
void wp_offers_free(WpOffers *offers);

/* TRUE if the answer may differ from the last one offered for this page, and the page has not used up its
 * turns. `now` is in milliseconds. */
gboolean wp_offers_want(WpOffers *offers, const WpUrl *url, const WpResponse *response, gboolean is_anonymous,
                        gboolean is_to_outsider, gint64 now, WpOfferKey *key);
/* Asked after wp_offers_want, once the body is whole. FALSE if there is no time for a page that is as it was,
 * or that never is. One that may have turned `noindex` is always wanted. */
gboolean wp_offers_want_body(WpOffers *offers, const GByteArray *body, gint64 now, WpOfferKey *key);
void wp_offers_note_made(WpOffers *offers, WpOfferKey key, gint64 now);
