/* proxy/reload/generation.h: all that a server builds from one set of settings: sockets, certificate, access
 * log, map and background threads. A reload builds the next beside it.
 * Threads: one thread makes all these calls. */
#pragma once
#include "proxy/background.h"

typedef struct {
    WpProxy proxy;
    /* A copy, which borrows its successor's map and threads. So a long download keeps no old map alive. */
    WpProxy for_loops;
    WpBackground *background; /* NULL until it is prepared, and once it has retired */
    gboolean has_store;
    GDestroyNotify free_settings; /* NULL if they outlive it */
} WpGeneration;

/* `lasting` has the parts that last for the whole run. */
WpGeneration *wp_generation_new(const WpProxy *lasting, const WpSettings *settings);
/* Once it has retired, and no loop has a shift of it. */
void wp_generation_free(WpGeneration *generation);

/* Takes the two addresses. It shares the socket of any among `others` that has one of them already. */
gboolean wp_generation_listen(WpGeneration *generation, const GPtrArray *others, GError **error);
void wp_generation_stop_listening(WpGeneration *generation);

/* Does all that wrong settings can make fail, and leaves the store alone. */
gboolean wp_generation_prepare(WpGeneration *generation, GError **error);
/* Starts the background threads. It may be tried again. */
gboolean wp_generation_open_store(WpGeneration *generation, GError **error);
gboolean wp_generation_has_map(const WpGeneration *generation);

/* While the loops pause. */
void wp_generation_borrow(WpGeneration *generation, const WpGeneration *lender);

/* Ends the background threads, and frees the map. Fails if something learned could not be stored. */
gboolean wp_generation_retire(WpGeneration *generation, GError **error);
