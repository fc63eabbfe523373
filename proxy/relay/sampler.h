/* proxy/relay/sampler.h: which relayed responses are worth the inspector's time. Parsing a page costs ten
 * times as much as relaying it, so one loop remembers what it has lately sampled, in fixed memory.
 * Threads: the loop's own. */
#pragma once
#include "core/url.h"
#include "proxy/http/message.h"

typedef struct WpSampler WpSampler;

typedef struct {
    guint32 page, version, body;
    gboolean is_urgent; /* its header is news already */
} WpSampleKey;

WpSampler *wp_sampler_new(void);
void wp_sampler_free(WpSampler *sampler);

/* TRUE if the response may differ from the last one sampled for this page, and the page has not used up its
 * turns. `now` is in milliseconds. */
gboolean wp_sampler_wants(WpSampler *sampler, const WpUrl *url, const WpResponse *response,
                          gboolean is_anonymous, gboolean is_to_outsider, gint64 now, WpSampleKey *key);
/* Asked after wp_sampler_wants, if the validators are those of the crawler's copy. Some origins keep them
 * when a page changes, so a few such responses are still wanted whole. */
gboolean wp_sampler_wants_crawled(WpSampler *sampler, WpSampleKey key, gint64 now);
/* Asked after wp_sampler_wants, once the body is whole. FALSE if there is no time for a page that is as it
 * was, or that never is. One that may have turned `noindex` is always wanted. */
gboolean wp_sampler_wants_body(WpSampler *sampler, const GByteArray *body, gint64 now, WpSampleKey *key);
void wp_sampler_note_taken(WpSampler *sampler, WpSampleKey key, gint64 now);
