#include "proxy/http/params.h"

GPtrArray *wp_params_parse(const char *text, gssize length) {
    GPtrArray *params = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *copy = length < 0 ? g_strdup(text) : g_strndup(text, (gsize)length);
    g_auto(GStrv) pairs = g_strsplit(copy, "&", -1);
    for (char **pair = pairs; *pair;
         pair++) { /* one by one, since GLib stops at the first that is malformed */
        GUriParamsIter iterator;
        g_uri_params_iter_init(&iterator, *pair, -1, "&", G_URI_PARAMS_WWW_FORM | G_URI_PARAMS_PARSE_RELAXED);
        char *parts[2];
        if (!g_uri_params_iter_next(&iterator, &parts[0], &parts[1], NULL))
            continue;
        for (int i = 0; i < 2; i++) {
            g_ptr_array_add(params, g_utf8_make_valid(parts[i], -1));
            g_free(parts[i]);
        }
    }
    return params;
}

const char *wp_params_nth(const GPtrArray *params, const char *name, guint index) {
    for (guint i = 0; i < params->len; i += 2)
        if (g_str_equal(params->pdata[i], name) && index-- == 0)
            return params->pdata[i + 1];
    return NULL;
}
