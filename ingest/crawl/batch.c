#include "ingest/crawl/batch.h"

#include <string.h>

/* Other writers wait for a batch, and readers for its first page. */
#define MAX_COPIES 32
#define MAX_TEXT_BYTES (1024 * 1024)
#define MAX_AGE (150 * G_TIME_SPAN_MILLISECOND)

struct WpBatch {
    WpStore *store;
    WpSiteId site;
    GPtrArray *copies;
    gsize text_bytes;
    gint64 due;
    GError *failure;
};

static void free_copy(void *copy) {
    wp_copy_free(copy);
}

WpBatch *wp_batch_new(WpStore *store, WpSiteId site) {
    WpBatch *batch = g_new(WpBatch, 1);
    *batch = (WpBatch){.store = store, .site = site, .copies = g_ptr_array_new_with_free_func(free_copy)};
    return batch;
}

void wp_batch_free(WpBatch *batch) {
    g_ptr_array_unref(batch->copies);
    g_clear_error(&batch->failure);
    g_free(batch);
}

void wp_batch_put(WpBatch *batch, WpCopy *copy) {
    if (batch->copies->len == 0)
        batch->due = g_get_monotonic_time() + MAX_AGE;
    copy->read_at = g_get_real_time() / G_USEC_PER_SEC;
    batch->text_bytes += copy->text ? strlen(copy->text) : 0;
    g_ptr_array_add(batch->copies, copy);
    if (batch->copies->len >= MAX_COPIES || batch->text_bytes >= MAX_TEXT_BYTES)
        wp_batch_flush(batch);
}

void wp_batch_confirm(WpBatch *batch, const char *path) {
    if (!batch->failure)
        wp_store_confirm_copy(batch->store, batch->site, path, g_get_real_time() / G_USEC_PER_SEC,
                              &batch->failure);
}

WpCopy *wp_batch_get(WpBatch *batch, const char *path) {
    for (guint i = 0; i < batch->copies->len; i++)
        if (g_str_equal(((const WpCopy *)batch->copies->pdata[i])->path, path))
            wp_batch_flush(batch);
    WpCopy *copy = NULL;
    if (!batch->failure)
        wp_store_get_copy(batch->store, batch->site, path, &copy, &batch->failure);
    return copy;
}

void wp_batch_flush(WpBatch *batch) {
    if (!batch->failure && batch->copies->len > 0)
        wp_store_put_copies(batch->store, batch->site, batch->copies, &batch->failure);
    g_ptr_array_set_size(batch->copies, 0);
    batch->text_bytes = 0;
}

void wp_batch_flush_if_due(WpBatch *batch) {
    if (batch->copies->len > 0 && g_get_monotonic_time() >= batch->due)
        wp_batch_flush(batch);
}

gboolean wp_batch_has_failed(const WpBatch *batch) {
    return batch->failure != NULL;
}

gboolean wp_batch_take_failure(WpBatch *batch, GError **error) {
    if (!batch->failure)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&batch->failure));
    return FALSE;
}
