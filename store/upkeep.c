#include "store/upkeep.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "core/copy.h"
#include "core/error.h"
#include "store/fits.h"
#include "store/replicas/staging.h"
#include "store/rows.h"
#include "store/text/index.h"

#define EVENTS_A_TRANSACTION 5000

gboolean wp_store_expire_events(WpStore *store, guint retention_seconds, gboolean *has_more, GError **error) {
    wp_sql_begin_writing(store);
    gint64 last =
        wp_sql_run(store,
                   "SELECT max(id) FROM (SELECT id, stored_at FROM event ORDER BY id LIMIT ?1), state"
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

/* A page that linked to one is read afresh at the next crawl, so that a page which is still public comes
 * back. */
static void unlink_forgotten(WpStore *store, WpSiteId site, GHashTable *forgotten) {
    g_autoptr(GByteArray) kept = g_byte_array_new();
    WpRows *pages = wp_sql(store, "SELECT id, links FROM page NOT INDEXED WHERE site = ?1 AND length(links)",
                           wp_sql_int(site));
    while (wp_sql_row(store, pages)) {
        gint64 page = wp_sql_get_int(pages, 0);
        const void *words = wp_sql_get_blob(pages, 1);
        guint bytes = (guint)wp_sql_get_size(pages, 1);
        g_byte_array_set_size(kept, 0);
        for (gsize i = 0; i < bytes / sizeof(guint32); i++)
            if (!g_hash_table_contains(forgotten, GUINT_TO_POINTER(wp_sql_word(words, i) >> 1)))
                wp_sql_append_word(kept, wp_sql_word(words, i));
        if (kept->len < bytes)
            wp_sql_run(
                store,
                "UPDATE page SET links = ?2, digest = NULL, etag = NULL, last_modified = NULL WHERE id = ?1",
                wp_sql_int(page), wp_sql_blob(kept->data, kept->len));
    }
}

/* In forward mode a site's name is itself a trace. One that a server stands in front of stays. */
static void forget_empty_site(WpStore *store, WpSiteId site) {
    if (wp_sql_run(store,
                   "DELETE FROM site WHERE id = ?1 AND NOT declared AND NOT EXISTS (SELECT 1 FROM page WHERE "
                   "site = ?1) RETURNING 1",
                   wp_sql_int(site)))
        wp_sql_run(store, "DELETE FROM site_origin WHERE site = ?1", wp_sql_int(site));
}

gboolean wp_store_forget(WpStore *store, WpSiteId site, const char *path, gboolean only_it, guint *pages,
                         GError **error) {
    g_autoptr(GHashTable) forgotten = g_hash_table_new(NULL, NULL);
    wp_sql_script(store,
                  "DROP TABLE IF EXISTS temp.forgotten; CREATE TEMP TABLE forgotten(id INTEGER PRIMARY KEY)");
    wp_sql_begin_writing(store);
    wp_sql_run(store,
               "INSERT INTO forgotten SELECT id FROM page WHERE site = ?1 AND iif(?3, path, substr(path, 1, "
               "length(?2))) = ?2",
               wp_sql_int(site), wp_sql_text(path), wp_sql_int(only_it));
    wp_sql_run(store,
               "INSERT OR IGNORE INTO forgotten SELECT id FROM page WHERE target IN forgotten AND kind != ?1",
               wp_sql_int(WP_COPY_DETOUR));
    wp_sql_run(store,
               "DELETE FROM missing WHERE site = ?1 AND iif(?3, path, substr(path, 1, length(?2))) = ?2",
               wp_sql_int(site), wp_sql_text(path), wp_sql_int(only_it));
    *pages =
        (guint)wp_sql_run(store, "SELECT count(*) FROM page WHERE id IN forgotten AND (visited OR kind)");
    wp_sql_script(store, "DELETE FROM page WHERE id IN forgotten;"
                         "UPDATE page SET target = 0, digest = NULL WHERE target IN forgotten;"
                         "DELETE FROM link_words WHERE rowid & 0xffffffff IN forgotten;"
                         "DELETE FROM learned WHERE page IN forgotten;"
                         "DELETE FROM event WHERE page IN forgotten");
    wp_sql_run(store, "UPDATE event SET referrer = 0 WHERE referrer IN forgotten AND NOT value & ?1",
               wp_sql_int(WP_VIEW_FROM_SITE));
    WpRows *ids = wp_sql(store, "SELECT id FROM forgotten");
    WpIndexing *indexing = wp_indexing_begin(store);
    while (wp_sql_row(store, ids)) {
        wp_index_remove(indexing, (WpPageId)wp_sql_get_int(ids, 0));
        g_hash_table_add(forgotten, GINT_TO_POINTER(wp_sql_get_int(ids, 0)));
        wp_rows_announce_page(store, (WpPageId)wp_sql_get_int(ids, 0));
    }
    wp_indexing_end(indexing);
    unlink_forgotten(store, site, forgotten);
    wp_staging_forget(store, site, path, only_it);
    forget_empty_site(store, site);
    wp_fits_drop_forgotten(store, site);
    if (!wp_sql_end(store, error))
        return FALSE;
    /* The index keeps deleted words until it is merged, and a b-tree keeps old cells in its spare room. */
    wp_sql_script(store, "INSERT INTO page_words(page_words) VALUES ('optimize');"
                         "INSERT INTO link_words(link_words) VALUES ('optimize'); VACUUM");
    wp_sql_purge_journal(store);
    return wp_sql_succeeded(store, error);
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
