/* proxy/watch/signs.h: runs of traffic that hint at a wrong set-up. One sound request ends a run, so a cured
 * fault is forgotten at once.
 * Threads: any. A loop never waits here: if another holds the lock, its note is left out. */
#pragma once
#include "core/network.h"
#include "proxy/page/purpose.h"

typedef struct WpSigns WpSigns;

typedef struct {
    const WpRequest *request;
    const WpAddress *client;
    gboolean is_from_trusted_proxy;
    const char *other_host; /* NULL if Host is the site's */
} WpViewSign;

typedef struct {
    guint without_panel[WP_SKIP_COUNT];

    WpAddress address; /* of the latest view, and so many in a row */
    guint same_address, forwarded_in_vain;
    guint64 browsers; /* a bit for each User-Agent at that address */

    char other_host[128];
    guint other_hosts;

    /* Views without a referrer: those that the browser says came by a click on the site, and those of which
     * it says nothing. */
    guint bare_clicks, bare_views;

    guint origin_silences, origin_errors;
} WpRuns;

WpSigns *wp_signs_new(void);
void wp_signs_free(WpSigns *signs);

void wp_signs_note_view(WpSigns *signs, const WpViewSign *view);
void wp_signs_note_page(WpSigns *signs, WpSkip skip);
/* Status 0: the origin gave no answer. */
void wp_signs_note_origin(WpSigns *signs, guint status);

WpRuns wp_signs_read(WpSigns *signs);
