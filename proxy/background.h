/* proxy/background.h: a server's threads that use the store: learner, crawler, page reader, student and
 * search. Pages are served without them, so they may start late, when a troubled store has recovered.
 * Threads: one thread makes all these calls. */
#pragma once
#include "proxy/proxy.h"

typedef struct WpBackground WpBackground;

/* Gives the proxy a learner, which only queues until the start. */
WpBackground *wp_background_new(WpProxy *proxy);

/* Does nothing once it has succeeded. */
gboolean wp_background_start(WpBackground *background, GError **error);

void wp_background_stop_crawling(WpBackground *background);

/* Once the loops have ended; they must still take mail. Fails if something learned could not be stored. */
gboolean wp_background_free(WpBackground *background, GError **error);
