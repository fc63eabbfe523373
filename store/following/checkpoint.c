#include "store/following/checkpoint.h"

#include <string.h>

#define WORDS_A_LINK (2 + 2 * WP_RULE_COUNT)
#define WORDS_A_COMPANION 5

static void pack_links(const WpLinks *links, GByteArray *blob) {
    g_byte_array_set_size(blob, 0);
    for (guint i = 0; i < links->count; i++) {
        const WpLink *link = &links->items[i];
        guint32 words[WORDS_A_LINK] = {link->to, link->visitors};
        memcpy(words + 2, link->votes, sizeof link->votes);
        memcpy(words + 2 + WP_RULE_COUNT, link->strength, sizeof link->strength);
        for (int word = 0; word < WORDS_A_LINK; word++)
            words[word] = GUINT32_TO_LE(words[word]);
        g_byte_array_append(blob, (const guint8 *)words, sizeof words);
    }
}

static void unpack_links(WpLinks *links, const void *blob, gsize bytes) {
    links->count = links->capacity = (guint32)(bytes / (WORDS_A_LINK * sizeof(guint32)));
    links->items = g_new(WpLink, links->count);
    for (gsize i = 0; i < links->count; i++) {
        guint32 words[WORDS_A_LINK];
        for (gsize word = 0; word < WORDS_A_LINK; word++)
            words[word] = wp_sql_word(blob, i * WORDS_A_LINK + word);
        WpLink *link = &links->items[i];
        *link = (WpLink){.to = words[0], .visitors = words[1]};
        memcpy(link->votes, words + 2, sizeof link->votes);
        memcpy(link->strength, words + 2 + WP_RULE_COUNT, sizeof link->strength);
    }
}

typedef union {
    float weight;
    guint32 word;
} Weight;

static void pack_companions(const WpCooccurrences *row, GByteArray *blob) {
    g_byte_array_set_size(blob, 0);
    for (const WpCooccurrence *item = row->items; item && item < row->items + row->count; item++) {
        const guint32 words[WORDS_A_COMPANION] = {
            GUINT32_TO_LE(item->to), GUINT32_TO_LE(item->visitors | (guint32)item->voters[0] << 16),
            GUINT32_TO_LE((Weight){item->ahead}.word), GUINT32_TO_LE((Weight){item->together}.word),
            GUINT32_TO_LE(item->voters[1] | (guint32)item->voters[2] << 16)};
        g_byte_array_append(blob, (const guint8 *)words, sizeof words);
    }
}

static void unpack_companions(WpCooccurrences *row, const void *blob, gsize bytes) {
    for (gsize word = 0; word + WORDS_A_COMPANION <= bytes / sizeof(guint32); word += WORDS_A_COMPANION) {
        WpCooccurrence *item = wp_cooccurrences_ensure(row, wp_sql_word(blob, word), 0);
        item->visitors = (guint16)wp_sql_word(blob, word + 1);
        item->voters[0] = (guint16)(wp_sql_word(blob, word + 1) >> 16);
        item->voters[1] = (guint16)wp_sql_word(blob, word + 4);
        item->voters[2] = (guint16)(wp_sql_word(blob, word + 4) >> 16);
        item->ahead = (Weight){.word = wp_sql_word(blob, word + 2)}.weight;
        item->together = (Weight){.word = wp_sql_word(blob, word + 3)}.weight;
    }
}

WpCheckpoint wp_checkpoint_load(WpStore *store, WpMap *map) {
    WpRows *rows =
        wp_sql(store, "SELECT page, scale, clicks, arrivals, links, presence, companions, arrival_visitors"
                      " FROM learned ORDER BY page");
    while (wp_sql_row(store, rows)) {
        WpPage *page = wp_map_page(map, (WpPageId)wp_sql_get_int(rows, 0));
        if (!page)
            continue;
        page->links.scale = wp_sql_get_real(rows, 1);
        page->links.clicks = (guint32)wp_sql_get_int(rows, 2);
        wp_map_set_arrivals(map, page, (guint32)wp_sql_get_int(rows, 3), (guint32)wp_sql_get_int(rows, 7));
        const void *blob = wp_sql_get_blob(rows, 4);
        unpack_links(&page->links, blob, wp_sql_get_size(rows, 4));
        page->links.cooccurrences.presence = (float)wp_sql_get_real(rows, 5);
        blob = wp_sql_get_blob(rows, 6);
        unpack_companions(&page->links.cooccurrences, blob, wp_sql_get_size(rows, 6));
        wp_map_mark_written(map, page);
    }
    map->has_lost_pages = TRUE; /* some may have been forgotten since */
    return (WpCheckpoint){.saved_through = wp_sql_run(store, "SELECT saved_through FROM state"),
                          .replay_from = wp_sql_run(store, "SELECT replay_from FROM state")};
}

/* A process's unsaved pages are all that changed since it last loaded or saved, so they also cover
 * whatever another process has saved in between. */
gboolean wp_checkpoint_save(WpStore *store, const WpMap *map, WpCheckpoint checkpoint, gint64 holder,
                            guint lease_seconds, gboolean *saved, GError **error) {
    wp_sql_begin_writing(store);
    *saved =
        wp_sql_run(
            store,
            "UPDATE state SET saved_through = ?1, replay_from = ?2, lease_holder = ?3,"
            " lease_until = unixepoch() + ?4"
            " WHERE saved_through <= ?1 AND (lease_holder = ?3 OR lease_until <= unixepoch()) RETURNING 1",
            wp_sql_int(checkpoint.saved_through), wp_sql_int(checkpoint.replay_from), wp_sql_int(holder),
            wp_sql_int(lease_seconds)) != 0;
    g_autoptr(GByteArray) blob = g_byte_array_new();
    g_autoptr(GByteArray) companions = g_byte_array_new();
    for (guint i = 0; *saved && i < map->unsaved->len; i++) {
        const WpPage *page = wp_map_page(map, g_array_index(map->unsaved, WpPageId, i));
        if (!page)
            continue;
        pack_links(&page->links, blob);
        pack_companions(&page->links.cooccurrences, companions);
        wp_sql_run(store,
                   "INSERT INTO learned VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (page) DO UPDATE"
                   " SET scale = ?2, clicks = ?3, arrivals = ?4, presence = ?5, links = ?6, companions = ?7,"
                   " arrival_visitors = ?8",
                   wp_sql_int(page->facts.id), wp_sql_real(page->links.scale), wp_sql_int(page->links.clicks),
                   wp_sql_int(page->arrivals), wp_sql_real(page->links.cooccurrences.presence),
                   wp_sql_blob(blob->data, blob->len), wp_sql_blob(companions->data, companions->len),
                   wp_sql_int(page->arrival_visitors));
    }
    return wp_sql_end(store, error);
}
