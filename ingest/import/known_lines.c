#include "ingest/import/known_lines.h"

#include <sodium.h>
#include <string.h>

#include "store/importing.h"

#define WINDOW_LINES (32 * WP_BLOCK_LINES)
#define BLOCKS_A_TRANSACTION 1024
/* A piece from the inside of a block has only its tags to show, and these make 64 bits. */
#define LEAST_LINES_INSIDE 8

typedef struct {
    WpImportJob *job;
    WpBlockSearch search;
    GHashTable *openings;
    GArray *known, *found;
    guint64 window_first, window_end;
    guint64 window[WINDOW_LINES];
} Matching;

/* The hashes from `first` on: a block's worth, or all up to the file's end. */
static const guint64 *hashes_at(Matching *matching, guint64 first) {
    guint64 count = wp_record_file_count(matching->job->hashes);
    if (first < matching->window_first || MIN(first + WP_BLOCK_LINES, count) > matching->window_end) {
        matching->window_first = first;
        matching->window_end = MIN(first + WINDOW_LINES, count);
        wp_record_file_read(matching->job->hashes, first, (guint)(matching->window_end - first),
                            matching->window);
    }
    return matching->window + (first - matching->window_first);
}

static guint32 opening_of(guint64 hash) {
    return (guint32)(hash >> 32);
}

static WpLineBlock block_at(Matching *matching, guint64 first, guint count) {
    static const guint8 key[crypto_shorthash_KEYBYTES] = {0};
    const guint64 *hashes = hashes_at(matching, first);
    WpLineBlock block = {.opening = opening_of(hashes[0]), .count = count};
    guint64 words[WP_BLOCK_LINES];
    for (guint i = 0; i < count; i++) {
        block.tags[i] = (guint8)hashes[i];
        words[i] = GUINT64_TO_LE(hashes[i]);
    }
    crypto_shorthash((guint8 *)&block.digest, (const guint8 *)words, count * sizeof *words, key);
    block.digest = GUINT64_FROM_LE(block.digest);
    return block;
}

/* The block that begins at `first`, whole or cut off by the file's end. With no such block, no lines. */
static WpLineBlock match_at(Matching *matching, guint64 first, guint64 end) {
    WpLineBlock best = {.through = WP_THROUGH_NOTHING};
    g_array_set_size(matching->found, 0);
    wp_blocks_opening_with(&matching->search, opening_of(*hashes_at(matching, first)), matching->found);
    for (guint i = 0; i < matching->found->len; i++) {
        const WpLineBlock *old = &g_array_index(matching->found, WpLineBlock, i);
        WpLineBlock here = block_at(matching, first, (guint)MIN(old->count, end - first));
        gboolean matches = here.count == old->count ? here.digest == old->digest
                                                    : memcmp(here.tags, old->tags, here.count) == 0;
        if (matches &&
            (old->through > best.through || (old->through == best.through && here.count > best.count)))
            best = (WpLineBlock){.id = old->id, .through = old->through, .count = here.count};
    }
    return best;
}

/* A piece of a file begins with the tail of the block before its first whole one, or lies inside one. */
static void match_start(Matching *matching, guint64 first, guint64 end, gint64 next_id) {
    if (end == first || end - first >= WP_BLOCK_LINES)
        return;
    WpLineBlock here = block_at(matching, first, (guint)(end - first));
    WpKnownLines lines = {first, end, WP_THROUGH_NOTHING};
    g_array_set_size(matching->found, 0);
    if (here.count >= LEAST_LINES_INSIDE)
        wp_blocks_holding(&matching->search, here.tags, here.count, matching->found);
    else if (next_id)
        wp_blocks_before(&matching->search, next_id, matching->found);
    for (guint i = 0; i < matching->found->len; i++) {
        const WpLineBlock *old = &g_array_index(matching->found, WpLineBlock, i);
        if (here.count >= LEAST_LINES_INSIDE ||
            (old->count >= here.count &&
             memcmp(old->tags + old->count - here.count, here.tags, here.count) == 0))
            lines.through = MAX(lines.through, old->through);
    }
    if (lines.through != WP_THROUGH_NOTHING)
        g_array_append_val(matching->known, lines);
}

static void find_known(Matching *matching, const WpSourceFile *file) {
    guint64 end = file->first_hash + file->hashes;
    gboolean has_matched = FALSE;
    for (guint64 next = file->first_hash; next < end; next++) {
        if (!g_hash_table_contains(matching->openings,
                                   GUINT_TO_POINTER(opening_of(*hashes_at(matching, next)))))
            continue;
        WpLineBlock match = match_at(matching, next, end);
        if (match.count == 0)
            continue;
        if (!has_matched)
            match_start(matching, file->first_hash, next, match.id);
        has_matched = TRUE;
        WpKnownLines lines = {next, next + match.count, match.through};
        g_array_append_val(matching->known, lines);
        next += match.count - 1;
    }
    if (!has_matched)
        match_start(matching, file->first_hash, end, 0);
}

/* `known` is the index of the file's first known lines. */
static gboolean remember(Matching *matching, const WpSourceFile *file, guint known, GError **error) {
    g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(WpLineBlock));
    WpSiteId only_site = file->has_other_sites ? matching->search.site : 0;
    guint64 end = file->first_hash + file->hashes;
    for (guint64 next = file->first_hash; next < end;) {
        WpKnownLines lines = known < matching->known->len
                                 ? g_array_index(matching->known, WpKnownLines, known)
                                 : (WpKnownLines){.first = end};
        if (lines.first == next) {
            known++;
        } else {
            /* The last line stands alone, since it may have been cut short and will then read otherwise. */
            guint64 stop = MIN(lines.first, next + 1 < end ? end - 1 : end);
            lines = (WpKnownLines){next, MIN(stop, next + WP_BLOCK_LINES), WP_THROUGH_NOTHING};
        }
        next = lines.end;
        if (lines.through == WP_THROUGH_ALL)
            continue;
        WpLineBlock block = block_at(matching, lines.first, (guint)(lines.end - lines.first));
        block.through = lines.through;
        g_array_append_val(blocks, block);
        g_hash_table_add(matching->openings, GUINT_TO_POINTER(block.opening));
        if (blocks->len < BLOCKS_A_TRANSACTION)
            continue;
        if (!wp_store_add_blocks(matching->search.store, matching->search.run, only_site, blocks, error))
            return FALSE;
        g_array_set_size(blocks, 0);
    }
    return wp_store_add_blocks(matching->search.store, matching->search.run, only_site, blocks, error);
}

GArray *wp_recall_lines(WpImportJob *job, const WpImportRun *run, GError **error) {
    g_autoptr(GHashTable) openings = wp_blocks_openings(job->store);
    g_autoptr(GArray) known = g_array_new(FALSE, FALSE, sizeof(WpKnownLines));
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(WpLineBlock));
    g_autofree Matching *matching = g_new0(Matching, 1);
    matching->job = job;
    matching->search = (WpBlockSearch){job->store, run, 0};
    matching->openings = openings;
    matching->known = known;
    matching->found = found;
    for (const WpSourceFile *file = job->files; file < job->files + job->file_count; file++) {
        /* A file that taught nothing may do so under other options. */
        if (file->views == 0)
            continue;
        guint first_known = known->len;
        matching->search.site = file->has_other_sites || job->plan->site ? wp_site_choice_id(job->site) : 0;
        find_known(matching, file);
        if (!wp_record_file_succeeded(job->hashes, error) || !remember(matching, file, first_known, error))
            return NULL;
    }
    return wp_record_file_succeeded(job->hashes, error) ? g_steal_pointer(&known) : NULL;
}
