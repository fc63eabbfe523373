#include "core/fit/paths.h"

/* So that no one endless visit fills a sample. */
#define MOST_PAGES 200

static GArray *cut_short(GArray *path) {
    return path->len <= MOST_PAGES
               ? g_array_ref(path)
               : g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(WpPageId)), path->data, MOST_PAGES);
}

GPtrArray *wp_paths_sample(const GPtrArray *paths, guint most_clicks) {
    guint64 clicks = 0;
    for (guint i = 0; i < paths->len; i++)
        clicks += MIN(((const GArray *)paths->pdata[i])->len, MOST_PAGES) - 1;
    guint64 count = clicks > most_clicks ? (guint64)paths->len * most_clicks / clicks + 1 : paths->len;
    GPtrArray *sample = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint64 i = 0; i < count; i++)
        g_ptr_array_add(sample, cut_short(paths->pdata[i * paths->len / count]));
    return sample;
}
