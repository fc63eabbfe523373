/* proxy/tls/tls.h: which certificate a client connection is given.
 * Threads: any. */
#pragma once
#include "proxy/tls/certificate.h"
#include "site/settings.h"

typedef struct WpTls WpTls;

/* Reads the site's certificate, or the local authority, as far as the settings ask for either. */
WpTls *wp_tls_new(const WpSettings *settings, GError **error);
void wp_tls_free(WpTls *tls);

/* Reads the site's certificate again. On failure the old one stays. */
gboolean wp_tls_reload(WpTls *tls, GError **error);

/* NULL when the listener speaks plain HTTP. */
WpCertificate *wp_tls_site_certificate(WpTls *tls);

/* Whether forward mode opens this host, given in lower case, or tunnels it. */
gboolean wp_tls_opens(const WpTls *tls, const char *host);
/* For a host that it opens. NULL on failure. */
WpCertificate *wp_tls_issue(WpTls *tls, const char *host);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpTls, wp_tls_free)
