#include "proxy/reload/generation.h"

#include "proxy/outsiders.h"
#include "proxy/vetting.h"
#include "proxy/watch/access_log.h"

WpGeneration *wp_generation_new(const WpProxy *lasting, const WpSettings *settings) {
    WpGeneration *generation = g_new0(WpGeneration, 1);
    generation->proxy = *lasting;
    generation->proxy.settings = settings;
    generation->proxy.listener.fd = generation->proxy.admin.fd = -1;
    return generation;
}

void wp_generation_free(WpGeneration *generation) {
    WpProxy *proxy = &generation->proxy;
    wp_generation_stop_listening(generation);
    g_clear_pointer(&proxy->access_log, wp_access_log_close);
    g_clear_pointer(&proxy->templates, wp_templates_free);
    g_clear_pointer(&proxy->tls, wp_tls_free);
    g_clear_pointer(&proxy->trust, wp_trust_free);
    wp_url_clear(&proxy->origin);
    wp_url_clear(&proxy->site);
    g_free(proxy->site_folder);
    if (generation->free_settings)
        generation->free_settings((void *)proxy->settings);
    g_free(generation);
}

static const char *address_of(const WpProxy *proxy, gboolean is_admin) {
    return is_admin ? proxy->settings->server.admin : proxy->settings->server.listen;
}

static gboolean take_address(WpProxy *proxy, gboolean is_admin, const GPtrArray *others, GError **error) {
    WpListener *listener = is_admin ? &proxy->admin : &proxy->listener;
    const char *text = address_of(proxy, is_admin);
    const char *option = is_admin ? "--admin" : "--listen";
    if (!wp_listener_parse(listener, text, option, error))
        return FALSE;
    for (guint i = 0; i < others->len; i++) {
        const WpProxy *other = &((const WpGeneration *)others->pdata[i])->proxy;
        const WpListener *theirs = is_admin ? &other->admin : &other->listener;
        /* Port 0 stays the port that it became. */
        if (theirs->fd >= 0 &&
            (wp_listener_is_same(listener, theirs) || g_str_equal(text, address_of(other, is_admin))))
            return wp_listener_share(listener, theirs, error);
    }
    return wp_listener_open(listener, text, option, error);
}

gboolean wp_generation_listen(WpGeneration *generation, const GPtrArray *others, GError **error) {
    return take_address(&generation->proxy, FALSE, others, error) &&
           take_address(&generation->proxy, TRUE, others, error);
}

void wp_generation_stop_listening(WpGeneration *generation) {
    wp_listener_close(&generation->proxy.listener);
    wp_listener_close(&generation->proxy.admin);
}

/* On a site without HTTPS only the crawler can meet it, in a redirect to another host. */
static WpTrust *make_trust(const WpProxy *proxy, GError **error) {
    const char *ca_file = proxy->settings->origin.ca_file;
    gboolean is_plain = wp_proxy_is_reverse(proxy) && g_str_has_prefix(proxy->origin.origin, "http:") &&
                        g_str_has_prefix(proxy->site.origin, "http:");
    return is_plain ? wp_trust_new_deferred(ca_file) : wp_trust_new(ca_file, error);
}

gboolean wp_generation_prepare(WpGeneration *generation, GError **error) {
    WpProxy *proxy = &generation->proxy;
    const WpSettings *settings = proxy->settings;
    if (!wp_vet_settings(settings, error) ||
        !wp_vet_addresses(settings, &proxy->origin, &proxy->site, error) ||
        !(proxy->tls = wp_tls_new(settings, error)) || !(proxy->trust = make_trust(proxy, error)))
        return FALSE;
    if (*settings->server.access_log &&
        !(proxy->access_log = wp_access_log_open(settings->server.access_log, error)))
        return FALSE;
    if (wp_proxy_is_reverse(proxy)) {
        proxy->site_folder = g_strndup(proxy->site.path, wp_path_folder_length(proxy->site.path));
        proxy->has_public_front_proxy = wp_outsiders_pass_front_proxy(proxy);
    }
    proxy->templates = wp_templates_new(&settings->panel.wording);
    generation->background = wp_background_new(proxy);
    generation->for_loops = *proxy;
    return TRUE;
}

/* These are atomic, so they may be set while the loops run. */
static void borrow_threads(WpProxy *proxy, const WpProxy *lender) {
    proxy->searches = lender->searches;
    proxy->crawler = lender->crawler;
    proxy->passing = lender->passing;
}

gboolean wp_generation_open_store(WpGeneration *generation, GError **error) {
    generation->has_store = wp_background_start(generation->background, error);
    borrow_threads(&generation->for_loops, &generation->proxy);
    return generation->has_store;
}

/* The end of its first round, well or badly, also means that it has tried for the visitors' keys. */
gboolean wp_generation_has_map(const WpGeneration *generation) {
    WpLearnerHealth health = wp_learner_health(generation->proxy.learner);
    return wp_live_map_stamp(wp_learner_map(generation->proxy.learner)).version != 0 &&
           (health.rounds > 0 || health.store_is_failing);
}

void wp_generation_borrow(WpGeneration *generation, const WpGeneration *lender) {
    generation->for_loops.learner = lender->proxy.learner;
    borrow_threads(&generation->for_loops, &lender->proxy);
}

gboolean wp_generation_retire(WpGeneration *generation, GError **error) {
    return !generation->background || wp_background_free(g_steal_pointer(&generation->background), error);
}
