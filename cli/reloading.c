#include "cli/reloading.h"

#include "cli/config.h"
#include "core/error.h"

static void keep(WpSettings *fresh, const WpSettings *old, const char *name) {
    if (wp_settings_revert(fresh, old, name))
        g_warning("%s keeps its old value; restart to change it", name);
}

static gboolean overlaps(const WpListener *held, const char *text) {
    WpListener wanted;
    return wp_listener_parse(&wanted, text, "", NULL) && wp_listener_overlaps(&wanted, held);
}

/* The loops and their connections go on through a reload, and so does the log of views. */
static void keep_what_needs_restart(WpSettings *fresh, const WpProxy *running) {
    static const char *const names[] = {"server.threads", "store.db", "limits.header_size", "limits.idle"};
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        keep(fresh, running->settings, names[i]);
    if (overlaps(&running->listener, fresh->server.listen))
        keep(fresh, running->settings, "server.listen");
    if (overlaps(&running->admin, fresh->server.admin))
        keep(fresh, running->settings, "server.admin");
}

static gboolean reload_settings(const WpCall *call, WpServer *server, GError **error) {
    /* A pipe would now be empty, and so would undo every setting. */
    if (g_file_test(call->config, G_FILE_TEST_EXISTS) && !g_file_test(call->config, G_FILE_TEST_IS_REGULAR))
        return wp_refuse(error, "%s cannot be read twice; give --config an ordinary file", call->config);
    g_autoptr(WpSettings) fresh = wp_call_read_settings(call, error);
    if (!fresh)
        return FALSE;
    const WpProxy *running = wp_server_proxy(server);
    if (wp_proxy_is_reverse(running) != (*fresh->server.origin != '\0'))
        return wp_refuse(error,
                         "server.origin is %s; restart to change between a reverse and a forward proxy",
                         *fresh->server.origin ? "new" : "gone");
    keep_what_needs_restart(fresh, running);
    g_autofree char *news = wp_settings_changes(wp_server_latest_settings(server), fresh);
    if (!*news) {
        g_message("no setting has changed");
        return TRUE;
    }
    return wp_server_reload(server, g_steal_pointer(&fresh), (GDestroyNotify)wp_settings_free, news, error);
}

void wp_reload(const WpCall *call, WpServer *server) {
    wp_server_reopen_files(server);
    g_autoptr(GError) error = NULL;
    if (call->config && !reload_settings(call, server, &error))
        g_warning("the old settings stay: %s", error->message);
}
