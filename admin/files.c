#include "admin/files.h"

#include <gio/gio.h>

#include "proxy/http/reply.h"

static const char *media_type_of(const char *name) {
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_str_has_suffix(name, types[i][0]))
            return types[i][1];
    return NULL;
}

/* A resource's name is a key, not a path: ".." in it leads nowhere. */
WpReply *wp_dashboard_file(const char *name) {
    const char *type = media_type_of(name);
    g_autofree char *key = g_strconcat("/wornpath/templates/dashboard/", name, NULL);
    g_autoptr(GBytes) bytes = type ? g_resources_lookup_data(key, G_RESOURCE_LOOKUP_FLAGS_NONE, NULL) : NULL;
    if (!bytes)
        return NULL;
    return wp_reply_new(type, WP_NO_STORE,
                        g_string_new_len(g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes)));
}
