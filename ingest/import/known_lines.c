#include "ingest/import/known_lines.h"

#include <sodium.h>
#include <string.h>

#include "store/importing.h"

#define WINDOW_LINES (32 * WP_STRETCH_LINES)
#define STRETCHES_A_TRANSACTION 1024
/* A piece from the inside of a stretch has only its tags to show, and these make 64 bits. */
#define LEAST_LINES_INSIDE 8

typedef struct {
    WpImportJob *job;
    WpStretchSearch search;
    GHashTable *openings;
    GArray *known, *found;
    guint64 window_first, window_end;
    guint64 window[WINDOW_LINES];
} Memory;

/* The hashes from `first` on: a stretch's worth, or all up to the spool's end. */
static const guint64 *hashes_at(Memory *memory, guint64 first) {
    guint64 count = wp_record_file_count(memory->job->hashes);
    if (first < memory->window_first || MIN(first + WP_STRETCH_LINES, count) > memory->window_end) {
        memory->window_first = first;
        memory->window_end = MIN(first + WINDOW_LINES, count);
        wp_record_file_read(memory->job->hashes, first, (guint)(memory->window_end - first), memory->window);
    }
    return memory->window + (first - memory->window_first);
}

static guint32 opening_of(guint64 hash) {
    return (guint32)(hash >> 32);
}

static WpStretch stretch_at(Memory *memory, guint64 first, guint count) {
    static const guint8 key[crypto_shorthash_KEYBYTES] = {0};
    const guint64 *hashes = hashes_at(memory, first);
    WpStretch stretch = {.opening = opening_of(hashes[0]), .count = count};
    guint64 words[WP_STRETCH_LINES];
    for (guint i = 0; i < count; i++) {
        stretch.tags[i] = (guint8)hashes[i];
        words[i] = GUINT64_TO_LE(hashes[i]);
    }
    crypto_shorthash((guint8 *)&stretch.digest, (const guint8 *)words, count * sizeof *words, key);
    stretch.digest = GUINT64_FROM_LE(stretch.digest);
    return stretch;
}

/* The stretch that begins at `first`, whole or cut off by the file's end; one of no lines if there is none.
 */
static WpStretch match_at(Memory *memory, guint64 first, guint64 end) {
    WpStretch best = {.through = WP_THROUGH_NOTHING};
    g_array_set_size(memory->found, 0);
    wp_stretches_opening_with(&memory->search, opening_of(*hashes_at(memory, first)), memory->found);
    for (guint i = 0; i < memory->found->len; i++) {
        const WpStretch *old = &g_array_index(memory->found, WpStretch, i);
        WpStretch here = stretch_at(memory, first, (guint)MIN(old->count, end - first));
        gboolean matches = here.count == old->count ? here.digest == old->digest
                                                    : memcmp(here.tags, old->tags, here.count) == 0;
        if (matches &&
            (old->through > best.through || (old->through == best.through && here.count > best.count)))
            best = (WpStretch){.id = old->id, .through = old->through, .count = here.count};
    }
    return best;
}

/* A piece of a file begins with the tail of the stretch before its first whole one, or lies inside one. */
static void match_start(Memory *memory, guint64 first, guint64 end, gint64 next_id) {
    if (end == first || end - first >= WP_STRETCH_LINES)
        return;
    WpStretch here = stretch_at(memory, first, (guint)(end - first));
    WpKnownLines lines = {first, end, WP_THROUGH_NOTHING};
    g_array_set_size(memory->found, 0);
    if (here.count >= LEAST_LINES_INSIDE)
        wp_stretches_holding(&memory->search, here.tags, here.count, memory->found);
    else if (next_id)
        wp_stretches_before(&memory->search, next_id, memory->found);
    for (guint i = 0; i < memory->found->len; i++) {
        const WpStretch *old = &g_array_index(memory->found, WpStretch, i);
        if (here.count >= LEAST_LINES_INSIDE ||
            (old->count >= here.count &&
             memcmp(old->tags + old->count - here.count, here.tags, here.count) == 0))
            lines.through = MAX(lines.through, old->through);
    }
    if (lines.through != WP_THROUGH_NOTHING)
        g_array_append_val(memory->known, lines);
}

static void recall(Memory *memory, const WpSourceFile *file) {
    guint64 end = file->first_hash + file->hashes;
    gboolean has_matched = FALSE;
    for (guint64 next = file->first_hash; next < end; next++) {
        if (!g_hash_table_contains(memory->openings, GUINT_TO_POINTER(opening_of(*hashes_at(memory, next)))))
            continue;
        WpStretch match = match_at(memory, next, end);
        if (match.count == 0)
            continue;
        if (!has_matched)
            match_start(memory, file->first_hash, next, match.id);
        has_matched = TRUE;
        WpKnownLines lines = {next, next + match.count, match.through};
        g_array_append_val(memory->known, lines);
        next += match.count - 1;
    }
    if (!has_matched)
        match_start(memory, file->first_hash, end, 0);
}

/* `known` is the index of the file's first known lines. */
static gboolean remember(Memory *memory, const WpSourceFile *file, guint known, GError **error) {
    g_autoptr(GArray) stretches = g_array_new(FALSE, FALSE, sizeof(WpStretch));
    WpSiteId only_site = file->has_other_sites ? memory->search.site : 0;
    guint64 end = file->first_hash + file->hashes;
    for (guint64 next = file->first_hash; next < end;) {
        WpKnownLines lines = known < memory->known->len ? g_array_index(memory->known, WpKnownLines, known)
                                                        : (WpKnownLines){.first = end};
        if (lines.first == next) {
            known++;
        } else {
            /* The last line stands alone, since it may have been cut short and will then read otherwise. */
            guint64 stop = MIN(lines.first, next + 1 < end ? end - 1 : end);
            lines = (WpKnownLines){next, MIN(stop, next + WP_STRETCH_LINES), WP_THROUGH_NOTHING};
        }
        next = lines.end;
        if (lines.through == WP_THROUGH_ALL)
            continue;
        WpStretch stretch = stretch_at(memory, lines.first, (guint)(lines.end - lines.first));
        stretch.through = lines.through;
        g_array_append_val(stretches, stretch);
        g_hash_table_add(memory->openings, GUINT_TO_POINTER(stretch.opening));
        if (stretches->len < STRETCHES_A_TRANSACTION)
            continue;
        if (!wp_store_add_stretches(memory->search.store, memory->search.run, only_site, stretches, error))
            return FALSE;
        g_array_set_size(stretches, 0);
    }
    return wp_store_add_stretches(memory->search.store, memory->search.run, only_site, stretches, error);
}

GArray *wp_recall_lines(WpImportJob *job, const WpImportRun *run, GError **error) {
    g_autoptr(GHashTable) openings = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) known = g_array_new(FALSE, FALSE, sizeof(WpKnownLines));
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(WpStretch));
    g_autofree Memory *memory = g_new0(Memory, 1);
    memory->job = job;
    memory->search = (WpStretchSearch){job->store, run, 0};
    memory->openings = openings;
    memory->known = known;
    memory->found = found;
    wp_stretches_load_openings(job->store, openings);
    for (const WpSourceFile *file = job->files; file < job->files + job->file_count; file++) {
        /* A file that taught nothing may do so under other options. */
        if (file->views == 0)
            continue;
        guint first_known = known->len;
        memory->search.site = file->has_other_sites || job->plan->site ? wp_site_choice_id(job->site) : 0;
        recall(memory, file);
        if (!wp_record_file_succeeded(job->hashes, error) || !remember(memory, file, first_known, error))
            return NULL;
    }
    return wp_record_file_succeeded(job->hashes, error) ? g_steal_pointer(&known) : NULL;
}
