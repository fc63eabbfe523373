/* proxy/proxy.h: what the event loops of one server share, under one set of settings.
 * Threads: read-only while the loops run; the parts that it points to say how they may be used. */
#pragma once
#include "ingest/inspector.h"
#include "ingest/trust.h"
#include "proxy/http/listener.h"
#include "proxy/tls/tls.h"
#include "site/learner.h"
#include "site/settings.h"

/* The proxy's own origin in forward mode. The proxy answers it, so no site can take it over through DNS. */
#define WP_OWN_HOST "wornpath.internal"

typedef struct WpAccessLog WpAccessLog;
typedef struct WpIntake WpIntake;
typedef struct WpOutcomes WpOutcomes;
typedef struct WpOutsiders WpOutsiders;
typedef struct WpSearchThread WpSearchThread;
typedef struct WpSigns WpSigns;

typedef struct WpProxy {
    const WpSettings *settings;
    WpListener listener, admin;
    /* Reverse mode; in forward mode all are empty. */
    WpUrl origin;
    WpUrl site;
    char *site_folder;
    gboolean has_public_front_proxy; /* see wp_outsiders_pass_front_proxy */

    WpLearner *learner;
    WpTemplates *templates;
    WpTls *tls;
    WpTrust *trust;
    /* NULL until the store has opened. */
    _Atomic(WpInspector *) passing;
    _Atomic(WpSearchThread *) searches;
    _Atomic(WpCrawler *) crawler; /* or for good, if nothing is crawled */

    WpAccessLog *access_log; /* NULL unless one is kept */
    _Atomic guint shifts;    /* the loops that still use this */

    /* These last through reloads. */
    WpIntake *intake;
    gint64 started;    /* Unix milliseconds */
    GPtrArray *meters; /* each loop's WpMeter */
    WpSigns *signs;
    WpOutcomes *outcomes;
    WpOutsiders *outsiders;
} WpProxy;

static inline gboolean wp_proxy_is_reverse(const WpProxy *proxy) {
    return proxy->origin.origin != NULL;
}

/* Where a reader begins. `page` is a path on a reverse proxy's site, or NULL for its home page. */
char *wp_proxy_address_to_open(const WpProxy *proxy, const char *page);
