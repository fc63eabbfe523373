#include "store/transfer/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "core/error.h"
#include "store/drivers/sqlite.h"
#include "store/location.h"
#include "store/schema.h"
#include "store/transfer/tables.h"

#define ROWS_A_REPORT 100
#define END_LEASE "UPDATE state SET lease_holder = 0, lease_until = 0"

typedef struct {
    WpStore *from;
    WpTransfer *transfer;
    gboolean is_backup;
    guint64 total;
} Job;

static gboolean is_left_out(const Job *job, const WpStoreTable *table) {
    static const char *const of_running_servers[] = {"replica", "staged", "recheck", NULL};
    static const char *const keys[] = {"visitor_key", "import_key", NULL};
    return g_strv_contains(of_running_servers, table->name) ||
           (job->is_backup && g_strv_contains(keys, table->name));
}

static const WpStoreTable *table_at(const GArray *tables, guint index) {
    return &g_array_index(tables, WpStoreTable, index);
}

/* A new store has only the one row of `state`. */
static void expect_empty(WpStore *to, const GArray *tables) {
    for (guint i = 0; i < tables->len; i++)
        if (!g_str_equal(table_at(tables, i)->name, "state") && wp_tables_ask(to, table_at(tables, i)->any) &&
            !to->failure)
            g_set_error(&to->failure, WP_ERROR, WP_ERROR_FAILED,
                        "%s is not empty; name a new file or an empty database", to->location);
}

static void copy_table(Job *job, const WpStoreTable *table, WpStore *to) {
    WpTransfer *transfer = job->transfer;
    WpRows *rows = wp_sql_bind(job->from, table->select, &(WpSqlValue){0});
    while (!to->failure && wp_sql_row(job->from, rows)) {
        wp_tables_copy_row(table, rows, to);
        if (++transfer->rows % ROWS_A_REPORT == 0 && transfer->show_progress)
            transfer->show_progress(transfer->rows, job->total, transfer->data);
    }
    if (table->counter && !to->failure)
        wp_tables_copy_counter(table, job->from, to);
}

/* One transaction reads, and one writes. */
static gboolean copy_rows(Job *job, WpStore *to, GError **error) {
    WpStore *from = job->from;
    wp_sql_set_patient(from, TRUE);
    wp_sql_set_patient(to, TRUE);
    wp_sql_begin_reading(from);
    g_autoptr(GArray) tables = wp_tables_list(wp_sql_is_postgresql(from) ? to : from);
    for (guint i = 0; job->transfer->show_progress && i < tables->len; i++)
        job->total += (guint64)wp_tables_ask(from, table_at(tables, i)->count);
    wp_sql_begin_writing(to);
    expect_empty(to, tables);
    wp_sql_run(to, "DELETE FROM state");
    for (guint i = 0; i < tables->len; i++)
        if (!is_left_out(job, table_at(tables, i)))
            copy_table(job, table_at(tables, i), to);
    wp_sql_run(to, END_LEASE);
    g_autoptr(GError) unread = NULL;
    if (!wp_sql_end(from, &unread) && !to->failure)
        to->failure = g_steal_pointer(&unread);
    return wp_sql_end(to, error);
}

/* `file` is empty, and of no use unless this succeeds. */
static gboolean fill_file(Job *job, const char *file, GError **error) {
    gboolean is_cloned = job->is_backup && !wp_sql_is_postgresql(job->from);
    if (is_cloned) /* much faster, as the text is not indexed again */
        wp_sql_run(job->from, "VACUUM INTO ?1", wp_sql_text(file));
    g_autoptr(WpStore) to =
        wp_sql_succeeded(job->from, error) ? wp_store_create(file, job->from->format, error) : NULL;
    if (!to)
        return FALSE;
    wp_sql_script(to, "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = FULL");
    if (!is_cloned)
        return copy_rows(job, to, error);
    wp_sql_begin_writing(to);
    g_autoptr(GArray) tables = wp_tables_list(to);
    for (guint i = 0; i < tables->len; i++)
        if (is_left_out(job, table_at(tables, i)))
            wp_tables_ask(to, table_at(tables, i)->clear);
    wp_sql_run(to, END_LEASE);
    return wp_sql_end(to, error);
}

/* It takes its name only when whole, so a file that exists is never a partial copy. */
static gboolean write_new_file(Job *job, const char *file, GError **error) {
    g_autofree char *absolute = g_canonicalize_filename(file, NULL);
    g_autofree char *partial = g_strconcat(absolute, ".partial-XXXXXX", NULL);
    int fd = g_mkstemp(partial);
    if (fd < 0)
        return wp_fail(error, "cannot create %s: %s; name a place that this user can write", file,
                       g_strerror(errno));
    close(fd);
    gboolean ok = fill_file(job, partial, error);
    /* NFS has hard links but not this rename; FAT has the rename but no links. */
    if (ok && renameat2(AT_FDCWD, partial, AT_FDCWD, file, RENAME_NOREPLACE) != 0 && link(partial, file) != 0)
        ok = wp_fail(error, "cannot create %s: %s; name a new file", file, g_strerror(errno));
    unlink(partial);
    return ok;
}

static gboolean fill_snapshot(WpStore *from, WpStore *snapshot, GError **error) {
    if (wp_sql_is_postgresql(from))
        return wp_schema_create(snapshot, from->format, error) &&
               copy_rows(&(Job){.from = from, .transfer = &(WpTransfer){0}}, snapshot, error);
    /* Page for page, so that a check of the copy finds the original's damage. */
    sqlite3_backup *backup =
        sqlite3_backup_init(wp_sqlite_handle(snapshot), "main", wp_sqlite_handle(from), "main");
    int code = backup ? sqlite3_backup_step(backup, -1) : SQLITE_NOMEM;
    sqlite3_backup_finish(backup);
    return code == SQLITE_DONE ||
           wp_fail(error,
                   "cannot make a temporary copy of %s, which has an earlier format: %s; "
                   "make room in TMPDIR, or let serve migrate it",
                   from->location, sqlite3_errstr(code));
}

WpStore *wp_store_open_to_read(const char *location, GError **error) {
    g_autoptr(WpStore) store = wp_store_open(location, WP_STORE_AS_IT_IS, error);
    if (!store || store->format == WP_STORE_FORMAT)
        return g_steal_pointer(&store);
    g_autoptr(WpStore) snapshot = wp_store_open_temporary(store, error);
    if (!snapshot || !fill_snapshot(store, snapshot, error) || !wp_schema_check(snapshot, error) ||
        !wp_schema_migrate(snapshot, error))
        return NULL;
    snapshot->is_snapshot = TRUE;
    return g_steal_pointer(&snapshot);
}

/* The usual cure names --db, which here is the source. */
static WpStore *open_target(const char *location, GError **error) {
    g_autoptr(GError) refusal = NULL;
    WpStore *to = wp_store_open(location, WP_STORE_CREATE, &refusal);
    if (to)
        return to;
    g_autoptr(GString) message = g_string_new(refusal->message);
    g_string_replace(message, " with --db", "", 0);
    g_set_error_literal(error, refusal->domain, refusal->code, message->str);
    return NULL;
}

gboolean wp_store_transfer(WpStore *store, const char *location, WpTransfer *transfer, GError **error) {
    Job job = {.from = store, .transfer = transfer};
    if (!wp_location_is_url(location) && !g_file_test(location, G_FILE_TEST_EXISTS))
        return write_new_file(&job, location, error);
    if (wp_location_is_url(location) && wp_sql_is_postgresql(store))
        return wp_refuse(error,
                         "both stores are on PostgreSQL; use pg_dump, or copy to a file and then from it");
    g_autoptr(WpStore) to = open_target(location, error);
    return to && copy_rows(&job, to, error);
}

gboolean wp_store_backup(WpStore *store, const char *file, GError **error) {
    if (wp_location_is_url(file))
        return wp_refuse(error, "a backup is a file; to fill a database, use wornpath copy");
    if (g_file_test(file, G_FILE_TEST_EXISTS))
        return wp_fail(error, "%s exists already; name a new file", file);
    return write_new_file(&(Job){.from = store, .transfer = &(WpTransfer){0}, .is_backup = TRUE}, file,
                          error);
}
