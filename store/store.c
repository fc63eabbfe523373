#include "store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"
#include "store/drivers/driver.h"
#include "store/drivers/sqlite.h"
#include "store/sql.h"

#define APPLICATION_ID 1466921582 /* "Worn" */
#define FORMAT_VERSION 1
#define OWNER_ONLY 0600
#define SCHEMA_FOLDER "/wornpath/store/schema/"

void wp_store_close(WpStore *store) {
    store->driver->close(store);
    g_clear_error(&store->failure);
    g_free(store->location);
    g_free(store);
}

/* An existing file is never opened here: closing any descriptor of it would drop SQLite's locks. */
static gboolean prepare_file(const char *path, WpStoreOpening opening, gboolean *is_empty, GError **error) {
    int created =
        opening == WP_STORE_CREATE ? open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, OWNER_ONLY) : -1;
    if (created >= 0)
        close(created);
    else if (opening == WP_STORE_CREATE && errno != EEXIST)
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
    if (*is_empty && opening == WP_STORE_CREATE && chmod(path, OWNER_ONLY) != 0)
        return wp_fail(error, "cannot make %s private: %s; name another with --db", path, g_strerror(errno));
    return TRUE;
}

static void run_schema_file(WpStore *store, const char *name) {
    g_autofree char *path = g_strconcat(SCHEMA_FOLDER, name, NULL);
    g_autoptr(GBytes) text = g_resources_lookup_data(path, 0, NULL);
    wp_sql_script(store, g_bytes_get_data(text, NULL));
}

static gboolean create_schema(WpStore *store, GError **error) {
    wp_sql_begin_writing(store);
    if (wp_sql_run(store, "SELECT count(*) FROM sqlite_schema") == 0) { /* another process may be ahead */
        run_schema_file(store, "map.sql");                              /* the others refer to its tables */
        g_auto(GStrv) names = g_resources_enumerate_children(SCHEMA_FOLDER, 0, NULL);
        for (char **name = names; *name; name++)
            if (!g_str_equal(*name, "map.sql"))
                run_schema_file(store, *name);
        wp_sql_script(store, "PRAGMA application_id = " G_STRINGIFY(
                                 APPLICATION_ID) ";"
                                                 "PRAGMA user_version = " G_STRINGIFY(FORMAT_VERSION));
    }
    return wp_sql_end(store, error);
}

static gboolean check_format(WpStore *store, GError **error) {
    gint64 application = wp_sql_run(store, "PRAGMA application_id");
    gint64 version = wp_sql_run(store, "PRAGMA user_version");
    if (!wp_sql_succeeded(store, error))
        return FALSE;
    if (application != APPLICATION_ID)
        return wp_fail(error, "%s is not a wornpath store; name another with --db", store->location);
    if (version != FORMAT_VERSION)
        return wp_fail(error,
                       "%s has store format %d, and this wornpath reads format %d; use a newer wornpath",
                       store->location, (int)version, FORMAT_VERSION);
    return TRUE;
}

WpStore *wp_store_open(const char *location, WpStoreOpening opening, GError **error) {
    gboolean is_empty = FALSE;
    if (!prepare_file(location, opening, &is_empty, error))
        return NULL;
    g_autoptr(WpStore) store = g_new0(WpStore, 1);
    store->location = g_strdup(location);
    store->most_pages = G_MAXINT32;
    if (!wp_sqlite_connect(store, location, error))
        return NULL;
    /* Until the file is known to be ours, even closing it must write nothing. */
    sqlite3_db_config(wp_sqlite_handle(store), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    if ((is_empty && opening == WP_STORE_CREATE && !create_schema(store, error)) ||
        !check_format(store, error))
        return NULL;
    sqlite3_db_config(wp_sqlite_handle(store), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    if (opening == WP_STORE_CREATE)
        wp_sql_script(store, "PRAGMA journal_mode = WAL");
    wp_sql_script(store, "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"
                         "PRAGMA journal_size_limit = 16777216");
    return wp_sql_succeeded(store, error) ? g_steal_pointer(&store) : NULL;
}

gboolean wp_store_check(WpStore *store, GError **error) {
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

void wp_store_limit_pages(WpStore *store, guint pages) {
    store->most_pages = pages;
}

void wp_store_keep_small_cache(WpStore *store) {
    sqlite3_exec(wp_sqlite_handle(store), "PRAGMA cache_size = -400", NULL, NULL, NULL);
}
