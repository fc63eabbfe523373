#include "store/db/sql.h"

#include <string.h>

#include "core/error.h"

gboolean wp_sql_is_postgresql(const WpStore *store) {
    return store->driver->is_postgresql;
}

WpRows *wp_sql_bind(WpStore *store, const char *text, const WpSqlValue *values) {
    return store->failure ? NULL : store->driver->bind(store, text, values);
}

gboolean wp_sql_row(WpStore *store, WpRows *rows) {
    return !store->failure && store->driver->step(store, rows);
}

void wp_sql_stop(WpRows *rows) {
    if (rows)
        rows->driver->stop(rows);
}

gint64 wp_sql_finish(WpStore *store, WpRows *rows) {
    if (!wp_sql_row(store, rows))
        return 0;
    gint64 value = wp_sql_get_int(rows, 0);
    while (wp_sql_row(store, rows))
        continue;
    return value;
}

char *wp_sql_first_text(WpStore *store, WpRows *rows) {
    char *text = wp_sql_row(store, rows) ? wp_sql_copy_text(rows, 0) : NULL;
    wp_sql_stop(rows);
    return text;
}

GPtrArray *wp_sql_texts(WpStore *store, WpRows *rows) {
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    while (wp_sql_row(store, rows))
        g_ptr_array_add(texts, wp_sql_copy_text(rows, 0));
    return texts;
}

GHashTable *wp_sql_ids(WpStore *store, WpRows *rows) {
    GHashTable *ids = g_hash_table_new(NULL, NULL);
    while (wp_sql_row(store, rows))
        g_hash_table_add(ids, GUINT_TO_POINTER((guint32)wp_sql_get_int(rows, 0)));
    return ids;
}

void wp_sql_script(WpStore *store, const char *text) {
    if (!store->failure)
        store->driver->script(store, text);
}

gint64 wp_sql_get_int(WpRows *rows, int column) {
    return rows->driver->get_int(rows, column);
}

double wp_sql_get_real(WpRows *rows, int column) {
    return rows->driver->get_real(rows, column);
}

const char *wp_sql_get_text(WpRows *rows, int column) {
    return rows->driver->get_text(rows, column);
}

const void *wp_sql_get_blob(WpRows *rows, int column) {
    return rows->driver->get_blob(rows, column);
}

gsize wp_sql_get_size(WpRows *rows, int column) {
    return rows->driver->get_size(rows, column);
}

gboolean wp_sql_is_null(WpRows *rows, int column) {
    return rows->driver->is_null(rows, column);
}

char *wp_sql_copy_text(WpRows *rows, int column) {
    return g_strdup(wp_sql_get_text(rows, column));
}

guint32 wp_sql_u32_at(const void *blob, gsize index) {
    guint32 number;
    memcpy(&number, (const char *)blob + index * sizeof number, sizeof number);
    return GUINT32_FROM_LE(number);
}

void wp_sql_append_u32(GByteArray *blob, guint32 number) {
    number = GUINT32_TO_LE(number);
    g_byte_array_append(blob, (const guint8 *)&number, sizeof number);
}

void wp_sql_fail(WpStore *store, int code, const char *format, ...) {
    if (store->failure)
        return;
    va_list arguments;
    va_start(arguments, format);
    store->failure = g_error_new_valist(WP_ERROR, code, format, arguments);
    va_end(arguments);
}

void wp_sql_begin_reading(WpStore *store) {
    if (store->depth++ == 0 && !store->failure)
        store->driver->begin(store, FALSE);
}

void wp_sql_begin_writing(WpStore *store) {
    if (store->is_snapshot)
        wp_sql_fail(store, WP_ERROR_FAILED,
                    "%s has an earlier format, and was opened only to be read; let serve migrate it",
                    store->location);
    if (store->depth++ > 0 || store->failure)
        return;
    store->driver->begin(store, TRUE);
    if (store->may_write && !store->may_write(store->may_write_data))
        wp_sql_fail(store, WP_ERROR_STORE_TROUBLE, "another command has rewritten %s; try again",
                    store->location);
}

gboolean wp_sql_succeeded(WpStore *store, GError **error) {
    if (!store->failure)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&store->failure));
    return FALSE;
}

gboolean wp_sql_end(WpStore *store, GError **error) {
    if (--store->depth > 0)
        return wp_sql_succeeded(store, error);
    if (store->before_commit)
        store->before_commit(store);
    store->before_commit = NULL;
    store->driver->end(store);
    return wp_sql_succeeded(store, error);
}

gboolean wp_sql_lock_imports(WpStore *store, GError **error) {
    store->driver->lock_imports(store);
    return wp_sql_succeeded(store, error);
}

void wp_sql_unlock_imports(WpStore *store) {
    store->driver->unlock_imports(store);
}

void wp_sql_hold(WpStore *store, const guint32 *numbers, guint count, guint32 holder) {
    if (store->failure)
        return;
    g_free(store->held);
    store->held = g_new0(gint64, count + 1);
    for (guint i = 0; i < count; i++)
        store->held[i] = (gint64)numbers[i] << 32 | holder;
    store->driver->hold(store);
}

gboolean wp_sql_is_held(WpStore *store, guint32 number, guint32 but_by) {
    return !store->failure && store->driver->is_held(store, number, but_by);
}

void wp_sql_lift_timeout(WpStore *store, gboolean is_lifted) {
    if (store->driver->lift_timeout)
        store->driver->lift_timeout(store, is_lifted);
}

void wp_sql_purge_journal(WpStore *store) {
    if (!store->failure)
        store->driver->purge_journal(store);
}
