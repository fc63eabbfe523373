#include "store/rescue.h"

#include <errno.h>
#include <unistd.h>

#include "core/error.h"
#include "store/db/postgresql.h"
#include "store/db/sqlite.h"
#include "store/map.h"
#include "store/owner.h"
#include "store/rows.h"
#include "store/store.h"

gboolean wp_store_check_place(WpStore *store, GError **error) {
    if (!wp_sql_is_postgresql(store))
        wp_sqlite_check_place(store);
    return wp_sql_succeeded(store, error);
}

WpRescues wp_store_rescues(const WpStore *store) {
    return (WpRescues){store->rescues, store->is_displaced};
}

/* With no robots.txt, nothing is public until the crawler has been, and that brings the text back too. */
static void write_site(WpStore *store, const WpMapSite *site) {
    wp_sql_run(store, "INSERT INTO site(id, origin, home, has_outsiders) VALUES (?1, ?2, ?3, ?4)", site->id,
               site->origin, site->home, site->has_outsiders);
    g_autoptr(GError) failure = NULL;
    for (int kind = 0; site->controls && kind < WP_CONTROL_KINDS; kind++)
        for (guint i = 0; !failure && i < site->controls->rules[kind]->len; i++)
            wp_store_add_control(store, site->id, &g_array_index(site->controls->rules[kind], WpControl, i),
                                 &failure);
    if (!failure && site->fit.tuned_at)
        wp_store_put_weights(store, site->id, &site->fit.weights, site->fit.tuned_at, &failure);
    if (!failure && site->fit.groups)
        wp_store_put_groups(store, site->id, site->fit.groups, site->fit.groups->adopted_at, &failure);
    if (failure)
        store->failure = g_steal_pointer(&failure);
}

/* Gives the highest id that it names. */
static WpPageId write_page(WpStore *store, const WpPageFacts *page) {
    WpPageId highest = MAX(page->id, page->target);
    g_autoptr(GByteArray) links = g_byte_array_new();
    for (guint32 i = 0; i < page->written_count; i++) {
        wp_sql_append_u32(links, (guint32)page->written[i].to << 1 | page->written[i].in_main);
        highest = MAX(highest, (WpPageId)page->written[i].to);
    }
    wp_sql_run(store,
               "INSERT INTO page(id, site, path, spelling, title, kind, target, visited, in_sitemap,"
               " noindex, for_members, links) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)"
               " ON CONFLICT DO NOTHING",
               page->id, page->site, page->path, page->spelling, page->title, page->kind, page->target,
               page->visited, page->in_sitemap, page->noindex, page->for_members,
               wp_sql_blob(links->data, links->len));
    return highest;
}

/* Into a new file, under the same ids, and with an empty log that goes on from `position`. */
static gboolean write_map(WpStore *store, const WpMap *map, gint64 position, GError **error) {
    wp_sql_begin_writing(store);
    for (WpSiteId id = 1; id < map->sites->len; id++)
        if (wp_map_site(map, id))
            write_site(store, wp_map_site(map, id));
    GHashTableIter origins;
    void *origin;
    void *value;
    for (g_hash_table_iter_init(&origins, map->origins); g_hash_table_iter_next(&origins, &origin, &value);) {
        const GArray *folders = value;
        for (guint i = 0; i < folders->len; i++)
            wp_rows_add_address(store, g_array_index(folders, WpSiteFolder, i).site->id, origin,
                                g_array_index(folders, WpSiteFolder, i).folder);
    }
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(WpPageId));
    WpPageId highest = 0;
    for (WpPageId id = 1; id < map->pages->len; id++) {
        if (!wp_map_page(map, id))
            continue;
        WpPageId named = write_page(store, &wp_map_page(map, id)->facts);
        highest = MAX(highest, named);
        g_array_append_val(all, id);
    }
    wp_sqlite_set_counter(store, "page", highest);
    wp_sql_run(store, "DELETE FROM event");
    wp_sqlite_set_counter(store, "event", position);
    wp_sql_run(store, "UPDATE state SET pages = ?1, expired_through = ?2", all->len, position);
    WpMap unsaved = *map;
    unsaved.unsaved = all;
    gboolean saved = FALSE;
    g_autoptr(GError) failure = NULL;
    if (!wp_checkpoint_save(store, &unsaved, (WpCheckpoint){position, position + 1}, 0, 0, &saved, &failure))
        store->failure = g_steal_pointer(&failure);
    return wp_sql_end(store, error);
}

static gboolean rescue_map(WpStore *store, const WpFollower *follower, GError **error) {
    g_autofree char *folder = g_build_filename(g_get_user_data_dir(), "wornpath", NULL);
    g_autofree char *path = g_build_filename(folder, "rescued-XXXXXX.db", NULL);
    int created = g_mkdir_with_parents(folder, 0700) == 0 ? g_mkstemp(path) : -1;
    if (created < 0)
        return wp_fail(error,
                       "%s was dropped, and the map cannot be saved in %s: %s; let this user write there",
                       store->location, folder, g_strerror(errno));
    close(created);
    g_autoptr(WpStore) file = wp_store_open(path, WP_STORE_CREATE, error);
    if (!file || !write_map(file, wp_follower_map(follower), wp_follower_position(follower), error)) {
        g_clear_pointer(&file, wp_store_close);
        unlink(path);
        return FALSE;
    }
    g_warning(
        "%s was dropped; the map is saved in %s, and views go there until a restart; to keep them, stop the "
        "server, make the database again, and fill it with wornpath copy",
        store->location, path);
    WpStore dropped = {.driver = store->driver, .connection = store->connection, .location = store->location};
    store->driver = file->driver;
    store->connection = file->connection;
    store->location = file->location;
    *file = dropped;
    store->rescues++;
    store->is_displaced = TRUE;
    return TRUE;
}

gboolean wp_store_rescue(WpStore *store, const WpFollower *follower, GError **error) {
    if (!wp_sql_is_postgresql(store))
        return wp_sqlite_rescue(store, error);
    if (!follower || !wp_postgresql_lacks_something(store))
        return TRUE;
    gboolean is_empty = wp_schema_is_empty(store);
    g_clear_error(&store->failure);
    return !(is_empty || wp_postgresql_lacks_database(store)) || rescue_map(store, follower, error);
}
