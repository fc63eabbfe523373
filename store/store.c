#include "store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"
#include "store/drivers/driver.h"
#include "store/drivers/postgresql.h"
#include "store/drivers/sqlite.h"
#include "store/location.h"
#include "store/schema.h"

#define OWNER_ONLY 0600

void wp_store_close(WpStore *store) {
    if (store->driver)
        store->driver->close(store);
    g_clear_error(&store->failure);
    g_free(store->location);
    g_free(store->held);
    g_free(store);
}

/* An existing file is never opened here: closing any descriptor of it would drop SQLite's locks. */
static gboolean prepare_file(const char *path, gboolean creates, gboolean *is_empty, GError **error) {
    int created = creates ? open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, OWNER_ONLY) : -1;
    if (created >= 0)
        close(created);
    else if (creates && errno != EEXIST)
        return wp_fail(error, "cannot create %s: %s; name a place that this user can write with --db", path,
                       g_strerror(errno));
    struct stat status;
    if (stat(path, &status) != 0)
        return wp_fail(error,
                       "cannot open %s: %s; name a store with --db, or make one with serve, try or crawl",
                       path, g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return wp_fail(error, "%s is not a file, so not a wornpath store; name another with --db", path);
    *is_empty = status.st_size == 0;
    if (*is_empty && creates && chmod(path, OWNER_ONLY) != 0)
        return wp_fail(error, "cannot make %s private: %s; name another with --db", path, g_strerror(errno));
    return TRUE;
}

/* `new_format` is that of a store that is made here, or 0 if none may be. */
static gboolean open_file(WpStore *store, const char *path, int new_format, GError **error) {
    gboolean is_empty = FALSE;
    if (!prepare_file(path, new_format != 0, &is_empty, error) || !wp_sqlite_connect(store, path, error))
        return FALSE;
    /* Until the file is known to be ours, even closing it must write nothing. */
    sqlite3_db_config(wp_sqlite_handle(store), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    if ((is_empty && new_format && !wp_schema_create(store, new_format, error)) ||
        !wp_schema_check(store, error))
        return FALSE;
    sqlite3_db_config(wp_sqlite_handle(store), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    if (new_format)
        wp_sql_script(store, "PRAGMA journal_mode = WAL");
    wp_sqlite_configure(store);
    return wp_sql_succeeded(store, error);
}

static gboolean open_database(WpStore *store, const char *url, int new_format, GError **error) {
    if (!wp_postgresql_connect(store, url, error))
        return FALSE;
    gboolean is_empty = wp_schema_is_empty(store);
    if (is_empty && !new_format)
        return wp_fail(error, "%s is empty; name a store with --db, or make one with serve, try or crawl",
                       store->location);
    return (!is_empty || wp_schema_create(store, new_format, error)) && wp_schema_check(store, error);
}

static WpStore *store_new(const char *location, GError **error) {
    if (!wp_location_vet(location, error))
        return NULL;
    WpStore *store = g_new0(WpStore, 1);
    store->location = wp_location_shown(location);
    store->most_pages = G_MAXINT32;
    return store;
}

WpStore *wp_store_create(const char *location, int format, GError **error) {
    g_autoptr(WpStore) store = store_new(location, error);
    if (!store || !(wp_location_is_url(location) ? open_database : open_file)(store, location, format, error))
        return NULL;
    return g_steal_pointer(&store);
}

WpStore *wp_store_open(const char *location, WpStoreOpening opening, GError **error) {
    g_autoptr(WpStore) store =
        wp_store_create(location, opening == WP_STORE_CREATE ? WP_STORE_FORMAT : 0, error);
    if (store && !wp_sql_is_postgresql(store))
        wp_sqlite_watch_place(store);
    if (!store || opening == WP_STORE_AS_IT_IS || store->format == WP_STORE_FORMAT)
        return g_steal_pointer(&store);
    if (!wp_schema_migrate(store, error))
        return NULL;
    g_message("%s is migrated to store format %d", store->location, WP_STORE_FORMAT);
    return g_steal_pointer(&store);
}

WpStore *wp_store_open_temporary(const WpStore *original, GError **error) {
    g_autoptr(WpStore) store = g_new0(WpStore, 1);
    *store = (WpStore){.location = g_strdup(original->location), .most_pages = G_MAXINT32};
    return wp_sqlite_connect(store, NULL, error) ? g_steal_pointer(&store) : NULL;
}

const char *wp_store_name(const WpStore *store) {
    return store->location;
}

gboolean wp_store_exists(const char *location, gboolean *exists, GError **error) {
    if (!wp_location_is_url(location)) {
        *exists = g_file_test(location, G_FILE_TEST_EXISTS);
        return TRUE;
    }
    g_autoptr(WpStore) store = store_new(location, error);
    if (!store || !wp_postgresql_connect(store, location, error))
        return FALSE;
    *exists = !wp_schema_is_empty(store);
    return wp_sql_succeeded(store, error);
}

/* PostgreSQL has no check of its own built in, but fails on a row or a long value that it cannot read. */
static gboolean read_every_row(WpStore *store, GError **error) {
    wp_sql_set_patient(store, TRUE);
    wp_sql_script(store,
                  "DO $$ DECLARE name text; BEGIN"
                  " FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = current_schema() LOOP"
                  " EXECUTE format('SELECT sum(length(record_send(t))) FROM %I t', name); END LOOP; END $$");
    wp_sql_set_patient(store, FALSE);
    return wp_sql_succeeded(store, error);
}

gboolean wp_store_check(WpStore *store, GError **error) {
    if (wp_sql_is_postgresql(store))
        return read_every_row(store, error);
    wp_sql_begin_reading(store);
    WpRows *verdict = wp_sql(store, "PRAGMA integrity_check(1)");
    g_autofree char *finding = wp_sql_row(store, verdict) ? wp_sql_copy_text(verdict, 0) : NULL;
    if (!wp_sql_end(store, error))
        return FALSE;
    if (finding && !g_str_equal(finding, "ok"))
        return wp_fail(error, "%s is damaged (%s); restore it from a backup", store->location,
                       g_strdelimit(finding, "\n", ' '));
    return TRUE;
}

void wp_store_guard_writes(WpStore *store, gboolean (*may_write)(void *data), void *data) {
    store->may_write = may_write;
    store->may_write_data = data;
}

void wp_store_limit_pages(WpStore *store, guint pages) {
    store->most_pages = pages;
}

void wp_store_keep_small_cache(WpStore *store) {
    if (!wp_sql_is_postgresql(store))
        sqlite3_exec(wp_sqlite_handle(store), "PRAGMA cache_size = -400", NULL, NULL, NULL);
}
