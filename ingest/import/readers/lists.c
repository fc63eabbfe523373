#include "ingest/import/readers/lists.h"

#define ENTRIES_A_TRANSACTION 4096

typedef struct {
    WpImportedList stored;
    GPtrArray *entries; /* of WpListEntry */
} List;

static void list_free(void *data) {
    List *list = data;
    g_ptr_array_unref(list->stored.pages);
    g_clear_pointer(&list->stored.held_before, g_hash_table_unref);
    g_ptr_array_unref(list->entries);
    g_free(list);
}

static char *address_of(const WpPlace *place) {
    return g_strconcat(place->page.url.origin, place->page.url.path, NULL);
}

/* WP_SKIPPED_REASONS if there is none. */
static WpSkipReason reason_to_skip(const WpImportJob *job, const WpListEntry *entry) {
    const WpPlace *from = entry->from ? entry->from : entry->to;
    /* People bookmark all the web, and a store of one site should stay one. */
    gboolean wants_one_site = job->plan->site || (!entry->from && wp_site_choice_id(job->site));
    if ((wants_one_site && !from->is_on_site) || wp_places_are_apart(from, entry->to) ||
        !g_str_equal(from->page.url.origin, entry->to->page.url.origin))
        return WP_SKIPPED_OTHER_SITE;
    if (from->is_on_site && !(from->is_in_folder && entry->to->is_in_folder))
        return WP_SKIPPED_OUTSIDE_FOLDER;
    return entry->from && g_str_equal(from->page.url.path, entry->to->page.url.path) ? WP_SKIPPED_REPEATED
                                                                                     : WP_SKIPPED_REASONS;
}

static GPtrArray *gather(WpImportJob *job) {
    GPtrArray *lists = g_ptr_array_new_with_free_func(list_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < job->entries->len; i++) {
        WpListEntry *entry = &g_array_index(job->entries, WpListEntry, i);
        WpSkipReason reason = reason_to_skip(job, entry);
        if (reason != WP_SKIPPED_REASONS) {
            wp_job_skip(job, reason, entry->file, entry->line);
            continue;
        }
        g_autofree char *key =
            entry->from ? address_of(entry->from)
                        : g_strdup_printf("%u %u", entry->folder, entry->to->is_apart ? entry->to->site : 0);
        List *list = g_hash_table_lookup(by_key, key);
        if (!list) {
            list = g_new(List, 1);
            *list = (List){
                {entry->from ? &entry->from->page : NULL, entry->folder_name, g_ptr_array_new(), 0, NULL},
                g_ptr_array_new()};
            g_ptr_array_add(lists, list);
            g_hash_table_insert(by_key, g_steal_pointer(&key), list);
        }
        g_ptr_array_add(list->entries, entry);
    }
    return lists;
}

static void drop_repeats(WpImportJob *job, List *list) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint kept = 0;
    for (guint i = 0; i < list->entries->len; i++) {
        WpListEntry *entry = list->entries->pdata[i];
        if (g_hash_table_add(seen, address_of(entry->to))) {
            list->entries->pdata[kept++] = entry;
            g_ptr_array_add(list->stored.pages, &entry->to->page);
        } else {
            wp_job_skip(job, WP_SKIPPED_REPEATED, entry->file, entry->line);
        }
    }
    g_ptr_array_set_size(list->entries, (int)kept);
}

static void count(WpImportJob *job, const List *list) {
    GHashTable *held = list->stored.held_before;
    for (guint i = 0; i < list->entries->len; i++) {
        const WpListEntry *entry = list->entries->pdata[i];
        if (list->stored.outcome == WP_LIST_KNOWN)
            wp_job_skip(job, WP_SKIPPED_CRAWLED, entry->file, entry->line);
        else if (held && g_hash_table_contains(held, GUINT_TO_POINTER(entry->to->page.id)))
            wp_job_skip(job, WP_SKIPPED_IMPORTED, entry->file, entry->line);
        else if (list->stored.outcome == WP_LIST_NO_ROOM || !entry->to->page.is_visited)
            wp_job_skip(job, WP_SKIPPED_NO_ROOM, entry->file, entry->line);
        else if (entry->from)
            job->summary->written_links++;
        else
            job->summary->bookmarks++;
    }
}

gboolean wp_store_lists(WpImportJob *job, GError **error) {
    g_autoptr(GPtrArray) lists = gather(job);
    g_autoptr(GPtrArray) batch = g_ptr_array_new();
    guint entries = 0;
    for (guint i = 0; i < lists->len; i++) {
        List *list = lists->pdata[i];
        drop_repeats(job, list);
        g_ptr_array_add(batch, &list->stored);
        entries += list->entries->len;
        if (entries < ENTRIES_A_TRANSACTION && i + 1 < lists->len)
            continue;
        if (!wp_store_import_lists(job->store, (WpImportedList *const *)batch->pdata, batch->len, error))
            return FALSE;
        g_ptr_array_set_size(batch, 0);
        entries = 0;
    }
    for (guint i = 0; i < lists->len; i++)
        count(job, lists->pdata[i]);
    return TRUE;
}
