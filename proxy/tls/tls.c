#include "proxy/tls/tls.h"

#include <pthread.h>

#include "proxy/proxy.h"
#include "proxy/tls/authority.h"

struct WpTls {
    const WpSettings *settings;
    WpAuthority *authority;
    pthread_mutex_t mutex;
    WpCertificate *site;
};

WpTls *wp_tls_new(const WpSettings *settings, GError **error) {
    g_autoptr(WpTls) tls = g_new0(WpTls, 1);
    tls->settings = settings;
    pthread_mutex_init(&tls->mutex, NULL);
    g_autofree char *folder = *settings->forward.intercept ? wp_authority_folder(settings->forward.ca) : NULL;
    if ((folder && !(tls->authority = wp_authority_load(folder, error))) || !wp_tls_reload(tls, error))
        return NULL;
    return g_steal_pointer(&tls);
}

void wp_tls_free(WpTls *tls) {
    g_clear_pointer(&tls->authority, wp_authority_free);
    g_clear_pointer(&tls->site, wp_certificate_unref);
    pthread_mutex_destroy(&tls->mutex);
    g_free(tls);
}

gboolean wp_tls_reload(WpTls *tls, GError **error) {
    const char *chain_file = tls->settings->tls.certificate;
    if (!*chain_file)
        return TRUE;
    WpCertificate *fresh =
        wp_certificate_load(chain_file, *tls->settings->tls.key ? tls->settings->tls.key : chain_file, error);
    if (!fresh)
        return FALSE;
    pthread_mutex_lock(&tls->mutex);
    WpCertificate *old = tls->site;
    tls->site = fresh;
    pthread_mutex_unlock(&tls->mutex);
    g_clear_pointer(&old, wp_certificate_unref);
    return TRUE;
}

WpCertificate *wp_tls_site_certificate(WpTls *tls) {
    pthread_mutex_lock(&tls->mutex);
    WpCertificate *certificate = tls->site ? wp_certificate_ref(tls->site) : NULL;
    pthread_mutex_unlock(&tls->mutex);
    return certificate;
}

gboolean wp_tls_opens(const WpTls *tls, const char *host) {
    for (char **listed = tls->settings->forward.intercept; *listed; listed++)
        if (g_pattern_match_simple(*listed, host) || g_str_equal(host, WP_OWN_HOST))
            return TRUE;
    return FALSE;
}

WpCertificate *wp_tls_issue(WpTls *tls, const char *host) {
    pthread_mutex_lock(&tls->mutex); /* GnuTLS may re-encode the issuer's certificate as it reads it */
    WpCertificate *certificate = wp_authority_issue(tls->authority, host);
    pthread_mutex_unlock(&tls->mutex);
    return certificate;
}
