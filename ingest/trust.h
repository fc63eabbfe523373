/* ingest/trust.h: the authorities that vouch for HTTPS origins, parsed once for all connections.
 * Ownership: it outlives the handles that it is applied to.
 * Threads:   any. Connecting reads no file, unless the trust is deferred. */
#pragma once
#include <curl/curl.h>
#include <glib.h>

typedef struct WpTrust WpTrust;

/* `ca_file` is a PEM file of certificates. NULL or "" stands for every file in the system's folder. */
WpTrust *wp_trust_new(const char *ca_file, GError **error);
/* The first HTTPS connection reads the file, so that connection must not be an event loop's. */
WpTrust *wp_trust_new_deferred(const char *ca_file);
void wp_trust_free(WpTrust *trust);

/* Has the handle's connections verified against these authorities, and no others. */
void wp_trust_apply(WpTrust *trust, CURL *easy);
/* For a CURLOPT_SSL_CTX_FUNCTION that replaces the one set above: it must give what this gives. */
CURLcode wp_trust_prepare_context(WpTrust *trust, void *context);

gboolean wp_trust_is_loaded(WpTrust *trust);
/* Whether the file or folder has changed since it was last read. */
gboolean wp_trust_is_stale(WpTrust *trust);
/* Reads it again, for all later connections. On failure the old authorities stay. */
gboolean wp_trust_renew(WpTrust *trust, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpTrust, wp_trust_free)
