#include "proxy/vetting.h"

#include "core/error.h"
#include "proxy/http/listener.h"
#include "proxy/http/message.h"
#include "proxy/tls/tls.h"

gboolean wp_vet_addresses(const WpSettings *settings, WpUrl *origin, WpUrl *site, GError **error) {
    if (!*settings->server.origin)
        return !*settings->server.site ||
               wp_refuse(
                   error,
                   "--site needs --origin, the server behind the proxy; for a forward proxy give neither");
    if (!*settings->server.site)
        return wp_refuse(error,
                         "--origin needs --site, the address that readers use: only what a stranger is "
                         "given there may be shown to others");
    if (!wp_url_parse_site(origin, settings->server.origin, error) ||
        !wp_url_parse_site(site, settings->server.site, error))
        return FALSE;
    if (!g_str_equal(origin->path, "/") && !g_str_equal(origin->path, site->path))
        return wp_refuse(
            error, "--origin has the path %s, but paths reach the origin unchanged; put the path in --site",
            origin->path);
    return TRUE;
}

static gboolean vet_forward(const WpSettings *settings, gboolean is_loopback, GError **error) {
    const char *credentials = settings->forward.credentials;
    if (*credentials && !strchr(credentials, ':'))
        return wp_refuse(error, "forward.credentials has no colon; write it as USER:PASSWORD");
    if (!is_loopback && !*credentials && wp_networks_are_empty(settings->forward.allow_clients))
        return wp_refuse(error,
                         "a forward proxy on %s would be open to anyone; set forward.allow_clients or "
                         "forward.credentials",
                         settings->server.listen);
    if (*settings->tls.certificate)
        return wp_refuse(
            error, "tls.certificate is for a reverse proxy; to open HTTPS hosts here, use forward.intercept");
    if (*settings->rules.member_prefixes)
        return wp_refuse(error, "members.prefixes is for a reverse proxy; give --origin and --site");
    return TRUE;
}

gboolean wp_vet_member_credential(const WpSettings *settings, GError **error) {
    const char *credential = settings->members.credential;
    g_autofree char *name = g_strndup(credential, strcspn(credential, ":"));
    if (*settings->rules.member_prefixes &&
        (!strchr(credential, ':') || !wp_is_token(name) || strpbrk(credential, "\r\n")))
        return wp_refuse(error,
                         "members.prefixes needs members.credential, a header for the crawler; write it like "
                         "Cookie: session=...");
    return TRUE;
}

static gboolean vet_reverse(const WpSettings *settings, GError **error) {
    if (*settings->forward.intercept)
        return wp_refuse(
            error, "forward.intercept is for a forward proxy; to serve HTTPS here, use tls.certificate");
    if (*settings->tls.key && !*settings->tls.certificate)
        return wp_refuse(error, "tls.key needs tls.certificate; set both");
    if (*settings->rules.member_prefixes && *settings->members.check != '/')
        return wp_refuse(
            error,
            "members.prefixes needs members.check; give a path that answers 200 to signed-in readers alone");
    if (*settings->members.check && !*settings->rules.member_prefixes)
        return wp_refuse(error,
                         "members.check needs members.prefixes; name the paths that all members may read");
    return wp_vet_member_credential(settings, error);
}

gboolean wp_vet_settings(const WpSettings *settings, GError **error) {
    WpListener listener;
    WpListener admin;
    g_auto(WpUrl) origin = {0};
    g_auto(WpUrl) site = {0};
    if (!wp_listener_parse(&listener, settings->server.listen, "--listen", error) ||
        !wp_listener_parse(&admin, settings->server.admin, "--admin", error) ||
        !wp_vet_addresses(settings, &origin, &site, error))
        return FALSE;
    gboolean is_loopback = wp_address_is_loopback(&listener.address);
    if (!is_loopback && (settings->privacy.single_user || settings->is_trial))
        return wp_refuse(error,
                         "try and privacy.single_user show unlisted pages, so they listen on loopback only; "
                         "use --listen 127.0.0.1:PORT, or serve without that key");
    if (*settings->origin.ca_file && !g_file_test(settings->origin.ca_file, G_FILE_TEST_IS_REGULAR))
        return wp_refuse(error, "origin.ca_file %s is not a file; name a PEM file of certificates",
                         settings->origin.ca_file);
    if (*settings->privacy.user_header && wp_networks_are_empty(settings->server.trusted_proxies))
        return wp_refuse(
            error, "privacy.user_header is believed from trusted proxies only; set server.trusted_proxies");
    if (!(origin.origin ? vet_reverse(settings, error) : vet_forward(settings, is_loopback, error)))
        return FALSE;
    g_autoptr(WpTls) tls = wp_tls_new(settings, error);
    return tls != NULL;
}
