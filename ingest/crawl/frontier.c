#include "ingest/crawl/frontier.h"

#include <string.h>

#define MAX_DECLINED 200000

typedef struct {
    WpStop stop;
    GList place; /* in the queue; its data is NULL when not waiting */
} Entry;

struct WpFrontier {
    const WpCrawlSettings *settings;
    GHashTable *entries;  /* path to Entry */
    GHashTable *variants; /* path without its query to the number of queries met */
    GHashTable *declined; /* hashes of paths; they serve a count, so a collision does no harm */
    GQueue queue;
};

static void entry_free(void *data) {
    Entry *entry = data;
    g_free(entry->stop.path);
    g_free(entry->stop.spelling);
    g_free(entry);
}

WpFrontier *wp_frontier_new(const WpCrawlSettings *settings) {
    WpFrontier *frontier = g_new0(WpFrontier, 1);
    frontier->settings = settings;
    frontier->entries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, entry_free);
    frontier->variants = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    frontier->declined = g_hash_table_new(NULL, NULL);
    return frontier;
}

void wp_frontier_free(WpFrontier *frontier) {
    if (!frontier)
        return;
    g_hash_table_unref(frontier->entries);
    g_hash_table_unref(frontier->variants);
    g_hash_table_unref(frontier->declined);
    g_free(frontier);
}

/* A relative link on a page that answers under any path gives /a/b/a/b/a/b/... */
static gboolean repeats_a_segment(const char *path) {
    g_autofree char *folder = g_strndup(path, wp_path_folder_length(path));
    g_auto(GStrv) segments = g_strsplit(folder + 1, "/", -1);
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **segment = segments; *segment; segment++) {
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, *segment)) + 1;
        if (count > WP_FRONTIER_MAX_SAME_SEGMENTS)
            return TRUE;
        g_hash_table_insert(counts, *segment, GUINT_TO_POINTER(count));
    }
    return FALSE;
}

static gboolean count_variant(WpFrontier *frontier, const char *path) {
    if (!strchr(path, '?'))
        return TRUE;
    g_autofree char *bare = g_strndup(path, strcspn(path, "?"));
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(frontier->variants, bare)) + 1;
    if (count > frontier->settings->variants)
        return FALSE;
    g_hash_table_insert(frontier->variants, g_steal_pointer(&bare), GUINT_TO_POINTER(count));
    return TRUE;
}

static void enqueue(WpFrontier *frontier, Entry *entry, gboolean soon) {
    if (entry->place.data)
        return;
    entry->place.data = entry;
    (soon ? g_queue_push_head_link : g_queue_push_tail_link)(&frontier->queue, &entry->place);
}

gboolean wp_frontier_add(WpFrontier *frontier, const WpStop *stop, gboolean soon) {
    Entry *entry = g_hash_table_lookup(frontier->entries, stop->path);
    if (entry) {
        entry->stop.depth = MIN(entry->stop.depth, stop->depth);
        if (stop->spelling && !entry->stop.spelling) {
            entry->stop.spelling = g_strdup(stop->spelling);
            if (entry->stop.missed)
                enqueue(frontier, entry, soon);
        }
        return TRUE;
    }
    if (g_hash_table_size(frontier->entries) >= frontier->settings->pages ||
        stop->depth > frontier->settings->depth || stop->redirects > WP_FRONTIER_MAX_REDIRECTS ||
        repeats_a_segment(stop->path) || !count_variant(frontier, stop->path))
        return FALSE;
    entry = g_new0(Entry, 1);
    entry->stop = (WpStop){.path = g_strdup(stop->path),
                           .spelling = g_strdup(stop->spelling),
                           .depth = stop->depth,
                           .redirects = stop->redirects};
    g_hash_table_insert(frontier->entries, entry->stop.path, entry);
    enqueue(frontier, entry, soon);
    return TRUE;
}

static WpStop *take(WpFrontier *frontier, Entry *entry) {
    if (entry && entry->place.data) {
        g_queue_unlink(&frontier->queue, &entry->place);
        entry->place.data = NULL;
    }
    return entry ? &entry->stop : NULL;
}

WpStop *wp_frontier_next(WpFrontier *frontier) {
    return take(frontier, g_queue_peek_head(&frontier->queue));
}

WpStop *wp_frontier_take(WpFrontier *frontier, const char *path) {
    return take(frontier, g_hash_table_lookup(frontier->entries, path));
}

gboolean wp_frontier_has(const WpFrontier *frontier, const char *path) {
    return g_hash_table_contains(frontier->entries, path);
}

guint wp_frontier_waiting(const WpFrontier *frontier) {
    return frontier->queue.length;
}

gboolean wp_frontier_decline(WpFrontier *frontier, const char *path) {
    return g_hash_table_size(frontier->declined) < MAX_DECLINED &&
           g_hash_table_add(frontier->declined, GUINT_TO_POINTER(g_str_hash(path)));
}
