#include "cli/serving.h"

#include <signal.h>
#include <stdio.h>

#include "admin/admin.h"
#include "admin/health.h"
#include "cli/output.h"
#include "cli/probe.h"
#include "cli/reloading.h"
#include "proxy/endpoints/pac.h"
#include "store/location.h"

#define DRAIN_POLL_MS 50

gboolean wp_serving_read_call(WpCall *call, gboolean takes_origin, const char *const *own_defaults,
                              GError **error) {
    g_autofree char *listen = NULL;
    g_autofree char *admin = NULL;
    g_autofree char *origin = NULL;
    const GOptionEntry options[] = {
        {"origin", 0, 0, G_OPTION_ARG_FILENAME, &origin, "The server behind the proxy", "URL"},
        {"listen", 0, 0, G_OPTION_ARG_FILENAME, &listen, "Where readers connect (default: 127.0.0.1:8080)",
         "ADDRESS:PORT"},
        {"admin", 0, 0, G_OPTION_ARG_FILENAME, &admin, "The admin address (default: 127.0.0.1:8081)",
         "ADDRESS:PORT"},
        G_OPTION_ENTRY_NULL,
    };
    call->serves = TRUE;
    return wp_call_read(call, options + !takes_origin, own_defaults, error) &&
           wp_call_set_option(call, "server.listen", listen, error) &&
           wp_call_set_option(call, "server.admin", admin, error) &&
           wp_call_set_option(call, "server.origin", origin, error);
}

gboolean wp_serving_aim_at(WpSettings *settings, const WpServer *server, const char *origin, const char *home,
                           GError **error) {
    g_autofree char *own =
        wp_listener_origin(&wp_server_proxy(server)->listener, *settings->tls.certificate ? "https" : "http");
    g_autofree char *site = g_strconcat(own, home, NULL);
    return wp_settings_set(settings, "server.origin", origin, error) &&
           (*settings->server.site || wp_settings_set(settings, "server.site", site, error));
}

static sigset_t our_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    return signals;
}

void wp_serving_hold_signals(void) {
    sigset_t signals = our_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
}

void wp_serving_print_dashboard(const WpCall *call, const char *admin, const WpNewPassword *password) {
    if (password->text && call->settings->is_trial)
        printf("Admin   http://" WP_ADMIN_USER ":%s@%s" WP_SIGN_IN_PATH "  (the dashboard)\n", password->text,
               wp_origin_authority(admin));
    else
        printf("Admin   %s/  (the dashboard; the user is " WP_ADMIN_USER ")\n", admin);
    if (password->text)
        printf("Password: %s  (%s)\n", password->text,
               password->is_kept ? "shown only this once; \"wornpath password\" makes a new one"
                                 : "for this run only");
}

void wp_serving_ask_about_address_rules(const WpSettings *settings, guint waiting_pages) {
    if (settings->rules.address_rules != WP_ADDRESS_RULES_NONE && !settings->privacy.single_user)
        printf(WP_ADDRESS_RULES_QUESTION
               "\nOtherwise, once outsiders come, a page is hidden until one of them has "
               "been served it without cookies. %u %s now.\n",
               waiting_pages, waiting_pages == 1 ? "page waits" : "pages wait");
}

static void print_addresses(const WpCall *call, const WpProxy *proxy, const char *page,
                            const WpNewPassword *password) {
    g_autofree char *listen =
        wp_listener_origin(&proxy->listener, *call->settings->tls.certificate ? "https" : "http");
    g_autofree char *admin = wp_listener_origin(&proxy->admin, "http");
    g_autofree char *store = wp_location_shown(call->settings->store.db);
    gboolean is_reverse = wp_proxy_is_reverse(proxy);
    g_autofree char *open = wp_proxy_address_to_open(proxy, page);
    guint waiting_pages = wp_server_status(proxy).waiting_pages;
    if (call->wants_json) {
        wp_print_json(json_pack("{ss ss ss ss ss* si}", "open", open, "listen", listen, "admin", admin, "db",
                                store, "password", password->text, "waiting_pages", waiting_pages));
    } else {
        if (is_reverse)
            printf("Open    %s\nProxy   %s\n", open, listen);
        else
            printf("Proxy   %s  (set it as your browser's HTTP proxy)\nSearch  %s\n", listen, open);
        if (*call->settings->forward.intercept)
            printf("PAC     %s" WP_PAC_PATH "  (or set this, to send only the listed hosts)\n", listen);
        printf("Store   %s\n", store);
        wp_serving_print_dashboard(call, admin, password);
        if (is_reverse && (waiting_pages || !wp_origin_is_loopback(proxy->site.origin)))
            wp_serving_ask_about_address_rules(call->settings, waiting_pages);
    }
    fflush(stdout);
    clearerr(stdout); /* nobody need be listening to a server */
}

int wp_serving_await_signal(long milliseconds) {
    sigset_t signals = our_signals();
    struct timespec patience = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    int received = sigtimedwait(&signals, NULL, &patience);
    return MAX(received, 0);
}

void wp_serving_drain(WpServer *server) {
    sigset_t signals = our_signals();
    sigdelset(&signals, SIGHUP);
    wp_server_drain(server, wp_server_proxy(server)->settings->server.drain);
    while (!wp_server_wait(server, DRAIN_POLL_MS))
        if (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0)
            wp_server_drain(server, 0);
}

gboolean wp_serving_run(const WpCall *call, WpServer *server, const char *page, GError **error) {
    if (!wp_server_start(server, error)) {
        wp_server_close(server, NULL);
        return FALSE;
    }
    const WpProxy *proxy = wp_server_proxy(server);
    WpNewPassword password = wp_server_provide_password(server);
    print_addresses(call, proxy, page, &password);
    g_free(password.text);
    /* An origin may well start after its proxy, so this is no reason to stop. */
    g_autoptr(GError) unreachable = NULL;
    if (wp_proxy_is_reverse(proxy) && !call->settings->is_trial &&
        !wp_probe_connect(call->settings, proxy->origin.origin, &unreachable))
        g_warning("%s", unreachable->message);

    for (;;) {
        int received = wp_serving_await_signal(wp_server_tend(server));
        if (received == SIGHUP && !call->settings->is_trial) /* under try, its terminal has gone */
            wp_reload(call, server);
        else if (received > 0)
            break;
    }
    wp_serving_drain(server);
    return wp_server_close(server, error);
}
