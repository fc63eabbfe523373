#include "ingest/crawl/rechecks.h"

#include <pthread.h>

typedef struct {
    char *path;
    gboolean asked, goes_first;
    gint64 rests_until; /* 0 when it is not resting */
} Entry;

struct WpRechecks {
    pthread_mutex_t lock;
    GHashTable *entries;   /* path to Entry; each is in one of the queues */
    GQueue ready, resting; /* of Entry, oldest first */
};

static void entry_free(void *data) {
    Entry *entry = data;
    g_free(entry->path);
    g_free(entry);
}

WpRechecks *wp_rechecks_new(void) {
    WpRechecks *rechecks = g_new0(WpRechecks, 1);
    pthread_mutex_init(&rechecks->lock, NULL);
    rechecks->entries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, entry_free);
    return rechecks;
}

void wp_rechecks_free(WpRechecks *rechecks) {
    if (!rechecks)
        return;
    g_queue_clear(&rechecks->ready);
    g_queue_clear(&rechecks->resting);
    g_hash_table_unref(rechecks->entries);
    pthread_mutex_destroy(&rechecks->lock);
    g_free(rechecks);
}

static Entry *add_entry(WpRechecks *rechecks, const char *path, GQueue *queue) {
    Entry *entry = g_new0(Entry, 1);
    entry->path = g_strdup(path);
    g_hash_table_insert(rechecks->entries, entry->path, entry);
    g_queue_push_tail(queue, entry);
    return entry;
}

gboolean wp_rechecks_ask(WpRechecks *rechecks, const char *path) {
    pthread_mutex_lock(&rechecks->lock);
    Entry *entry = g_hash_table_lookup(rechecks->entries, path);
    if (!entry && rechecks->ready.length < WP_RECHECKS_MAX_WAITING)
        entry = add_entry(rechecks, path, &rechecks->ready);
    gboolean accepted = entry != NULL;
    if (accepted)
        entry->asked = TRUE;
    pthread_mutex_unlock(&rechecks->lock);
    return accepted;
}

gboolean wp_rechecks_ask_first(WpRechecks *rechecks, const char *path) {
    pthread_mutex_lock(&rechecks->lock);
    Entry *entry = g_hash_table_lookup(rechecks->entries, path);
    if (!entry)
        entry = add_entry(rechecks, path, &rechecks->ready);
    entry->asked = entry->goes_first = TRUE;
    if (g_queue_remove(&rechecks->ready, entry))
        g_queue_push_head(&rechecks->ready, entry);
    pthread_mutex_unlock(&rechecks->lock);
    return TRUE;
}

static void end_rests(WpRechecks *rechecks, gint64 now) {
    Entry *entry = NULL;
    while ((entry = g_queue_peek_head(&rechecks->resting)) && entry->rests_until <= now) {
        g_queue_pop_head(&rechecks->resting);
        entry->rests_until = 0;
        if (entry->asked)
            (entry->goes_first ? g_queue_push_head : g_queue_push_tail)(&rechecks->ready, entry);
        else
            g_hash_table_remove(rechecks->entries, entry->path);
    }
}

char *wp_rechecks_take(WpRechecks *rechecks, gint64 now) {
    pthread_mutex_lock(&rechecks->lock);
    end_rests(rechecks, now);
    const Entry *entry = g_queue_pop_head(&rechecks->ready);
    char *path = entry ? g_strdup(entry->path) : NULL;
    if (path)
        g_hash_table_remove(rechecks->entries, path);
    pthread_mutex_unlock(&rechecks->lock);
    return path;
}

void wp_rechecks_rest(WpRechecks *rechecks, const char *path, gint64 now) {
    pthread_mutex_lock(&rechecks->lock);
    Entry *entry = g_hash_table_lookup(rechecks->entries, path);
    if (!entry)
        entry = add_entry(rechecks, path, &rechecks->resting);
    else if (g_queue_remove(&rechecks->ready, entry))
        g_queue_push_tail(&rechecks->resting, entry);
    entry->rests_until = now + WP_RECHECKS_REST;
    pthread_mutex_unlock(&rechecks->lock);
}
