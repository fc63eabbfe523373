#include "store/upkeep.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "core/error.h"
#include "store/sql.h"

#define EVENTS_A_TRANSACTION 5000

gboolean wp_store_expire_events(WpStore *store, guint retention_seconds, gboolean *has_more, GError **error) {
    wp_sql_begin_writing(store);
    gint64 last =
        wp_sql_run(store,
                   "SELECT max(id) FROM (SELECT id, stored_at FROM event ORDER BY id LIMIT ?1) oldest, state"
                   " WHERE id <= saved_through AND stored_at <= unixepoch() - ?2",
                   wp_sql_int(EVENTS_A_TRANSACTION), wp_sql_int(retention_seconds));
    if (last) {
        wp_sql_run(store, "DELETE FROM event WHERE id <= ?1", wp_sql_int(last));
        wp_sql_run(store, "UPDATE state SET expired_through = ?1", wp_sql_int(last));
    }
    wp_sql_run(store, "DELETE FROM import_key WHERE stored_at <= unixepoch() - ?1",
               wp_sql_int(retention_seconds));
    wp_sql_run(store, "DELETE FROM missing WHERE stored_at <= unixepoch() - ?1",
               wp_sql_int(retention_seconds));
    *has_more = last != 0;
    return wp_sql_end(store, error);
}

static gboolean write_copy(WpStore *store, const char *file, GError **error) {
    wp_sql_run(store, "VACUUM INTO ?1", wp_sql_text(file));
    g_autoptr(WpStore) copy =
        wp_sql_succeeded(store, error) ? wp_store_open(file, WP_STORE_EXISTING, error) : NULL;
    if (!copy)
        return FALSE;
    wp_sql_script(copy, "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = FULL;"
                        "DELETE FROM visitor_key; DELETE FROM import_key;"
                        "DELETE FROM replica; DELETE FROM staged; DELETE FROM recheck;"
                        "UPDATE state SET lease_holder = 0, lease_until = 0");
    return wp_sql_succeeded(copy, error);
}

gboolean wp_store_backup(WpStore *store, const char *file, GError **error) {
    if (g_file_test(file, G_FILE_TEST_EXISTS))
        return wp_fail(error, "%s exists already; name a new file", file);
    /* It takes its name only when whole, so a backup that exists is never a partial one. */
    g_autofree char *absolute = g_canonicalize_filename(file, NULL);
    g_autofree char *partial = g_strconcat(absolute, ".partial-XXXXXX", NULL);
    int fd = g_mkstemp(partial);
    if (fd < 0)
        return wp_fail(error, "cannot create %s: %s; name a place that this user can write", file,
                       g_strerror(errno));
    close(fd);
    gboolean ok = write_copy(store, partial, error);
    /* NFS has hard links but not this rename; FAT has the rename but no links. */
    if (ok && renameat2(AT_FDCWD, partial, AT_FDCWD, file, RENAME_NOREPLACE) != 0 && link(partial, file) != 0)
        ok = wp_fail(error, "cannot create %s: %s; name a new file", file, g_strerror(errno));
    unlink(partial);
    return ok;
}
