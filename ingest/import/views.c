#include "ingest/import/views.h"

#include <string.h>

#include "ingest/import/memory.h"
#include "store/import/live_periods.h"

#define VIEWS_A_TRANSACTION 4096
#define LOOK_BACK 8
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

typedef struct {
    WpImportJob *job;
    const WpImportRun *run;
    WpFollower *follower;
    GArray *known;            /* of WpKnownLines */
    GHashTable *live_periods; /* by site */
    GArray *batch;            /* of WpCandidate */
    WpEventSpan span;
} Storing;

/* Within one moment, visitors go in an order that does not depend on how the lines were dealt into files. */
static int by_time(const void *left, const void *right) {
    const WpCandidate *a = left;
    const WpCandidate *b = right;
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    if (a->client.browser != b->client.browser)
        return COMPARE(a->client.browser, b->client.browser);
    return a->file != b->file ? COMPARE(a->file->rank, b->file->rank) : COMPARE(a->line, b->line);
}

static int by_mean_time(const void *left, const void *right) {
    const WpSourceFile *a = *(const WpSourceFile *const *)left;
    const WpSourceFile *b = *(const WpSourceFile *const *)right;
    return COMPARE(a->time_sum / (double)MAX(a->views, 1), b->time_sum / (double)MAX(b->views, 1));
}

static void rank_files(WpImportJob *job) {
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    for (guint i = 0; i < job->file_count; i++)
        g_ptr_array_add(files, &job->files[i]);
    g_ptr_array_sort(files, by_mean_time);
    for (guint i = 0; i < files->len; i++)
        ((WpSourceFile *)files->pdata[i])->rank = i;
}

static gboolean is_on_wanted_site(WpImportJob *job, const WpCandidate *view) {
    gboolean is_elsewhere = !view->page->is_on_site && (view->file->is_one_sites || job->plan->site);
    if (!is_elsewhere && (!view->page->is_on_site || view->page->is_in_folder))
        return TRUE;
    if (view->is_miss)
        return FALSE;
    view->file->has_other_sites = TRUE; /* a folder may become a site of its own */
    view->file->views--;
    wp_job_skip(job, is_elsewhere ? WP_SKIPPED_OTHER_SITE : WP_SKIPPED_OUTSIDE_FOLDER, view->file,
                view->line);
    return FALSE;
}

static void sort_candidates(WpImportJob *job, WpSpool *sorted) {
    const WpPeers *peers = &job->peers;
    guint64 without_address = 0;
    rank_files(job);
    for (WpCandidate view; wp_spool_next(job->candidates, &view);) {
        if (!is_on_wanted_site(job, &view))
            continue;
        if (view.referrer && ((view.file->is_one_sites && !view.referrer->is_on_site) ||
                              wp_places_are_apart(view.page, view.referrer)))
            view.referrer = NULL;
        if (view.page->is_apart && view.flags & WP_VIEW_BY_TIME)
            view.flags |= WP_VIEW_FROM_SITE;
        if (view.forwarded.browser && (!peers->has_several || !peers->has_direct_view)) {
            view.client = view.forwarded;
        } else if (view.file->is_log && !peers->has_several && !peers->has_public) {
            view.client.address = 0;
            without_address += !view.is_miss;
        }
        wp_spool_add(sorted, &view);
    }
    if (without_address > 1 && without_address * 2 > wp_spool_count(sorted))
        wp_job_remark(
            job,
            "Every view has the same client address, perhaps a load balancer's, so readers are told apart "
            "by their browsers alone. Log X-Forwarded-For as the last field.");
}

static int against_line(const void *known, const void *hash_index) {
    const WpKnownLines *lines = known;
    guint64 index = *(const guint64 *)hash_index;
    return (lines->first > index) - (lines->end <= index);
}

static gboolean was_imported(const Storing *storing, const WpCandidate *view) {
    guint index;
    return g_array_binary_search(storing->known, &view->hash_index, against_line, &index) &&
           view->time <= g_array_index(storing->known, WpKnownLines, index).through;
}

static const GArray *live_periods_of(Storing *storing, WpSiteId site, GError **error) {
    GArray *periods = g_hash_table_lookup(storing->live_periods, GUINT_TO_POINTER(site));
    if (!periods && (periods = wp_store_live_periods(storing->job->store, site, error)))
        g_hash_table_insert(storing->live_periods, GUINT_TO_POINTER(site), periods);
    return periods;
}

/* A server may be appending too, but not within our transaction. */
static void count_click(const WpEvent *event, const WpViewUpdate *news, void *data) {
    Storing *storing = data;
    if (event->id >= storing->span.first_event && event->id <= storing->span.last_event && news->is_click)
        storing->job->summary->clicks++;
}

static gboolean catch_up(Storing *storing, GError **error) {
    gboolean ok = TRUE;
    wp_follower_listen(storing->follower, count_click, storing);
    for (gboolean has_more = TRUE; ok && has_more;)
        ok = wp_follower_advance(storing->follower, &has_more, error);
    wp_follower_listen(storing->follower, NULL, NULL);
    return ok;
}

/* A server logs a request when it ends, so within one second a page may stand after the one that it led to.
 */
static void put_after_referrers(WpCandidate *views, guint count) {
    for (guint late = 1; late < count; late++) {
        WpCandidate view = views[late];
        guint place = late;
        for (guint i = late; i-- > 0 && late - i <= LOOK_BACK;) {
            if (views[i].time != view.time || views[i].client.browser != view.client.browser ||
                views[i].page == view.referrer || views[i].page == view.page)
                break;
            place = views[i].referrer == view.page ? i : place;
        }
        memmove(&views[place + 1], &views[place], (late - place) * sizeof view);
        views[place] = view;
    }
}

static gboolean store_batch(Storing *storing, GError **error) {
    WpImportJob *job = storing->job;
    WpCandidate *batch = (WpCandidate *)storing->batch->data;
    guint count = storing->batch->len;
    if (count == 0)
        return TRUE;
    put_after_referrers(batch, count);
    g_autofree WpImportedView *views = g_new(WpImportedView, count);
    for (guint i = 0; i < count; i++)
        views[i] = (WpImportedView){batch[i].time,        batch[i].client,
                                    &batch[i].page->page, batch[i].referrer ? &batch[i].referrer->page : NULL,
                                    batch[i].flags,       batch[i].is_miss};
    if (!wp_store_import_views(job->store, storing->run, views, count, &storing->span, error))
        return FALSE;
    for (guint i = 0; i < count; i++) {
        if (views[i].is_miss)
            continue;
        if (views[i].page->is_visited)
            job->summary->views++;
        else
            wp_job_skip(job, WP_SKIPPED_NO_ROOM, batch[i].file, batch[i].line);
    }
    g_array_set_size(storing->batch, 0);
    return !storing->follower || catch_up(storing, error);
}

gboolean wp_store_views(WpImportJob *job, const WpImportRun *run, WpFollower *follower, GError **error) {
    g_autoptr(WpSpool) sorted = wp_spool_new(sizeof(WpCandidate), by_time);
    sort_candidates(job, sorted);
    if (!wp_spool_succeeded(job->candidates, error))
        return FALSE;
    g_clear_pointer(&job->candidates, wp_spool_free);
    g_autoptr(GArray) known = wp_recall_lines(job, run, error);
    g_autoptr(GHashTable) live = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GArray) batch = g_array_new(FALSE, FALSE, sizeof(WpCandidate));
    Storing storing = {job, run, follower, known, live, batch, {0}};
    if (!known)
        return FALSE;
    guint64 done = 0;
    for (WpCandidate view; wp_spool_next(sorted, &view); done++) {
        /* Progress is kept as a time, so a transaction ends between two moments. */
        if (batch->len >= VIEWS_A_TRANSACTION &&
            view.time > g_array_index(batch, WpCandidate, batch->len - 1).time &&
            !store_batch(&storing, error))
            return FALSE;
        const GArray *periods = live_periods_of(&storing, view.page->site, error);
        if (!periods)
            return FALSE;
        gboolean is_known = was_imported(&storing, &view);
        if (!is_known && !wp_live_periods_cover(periods, view.time))
            g_array_append_val(batch, view);
        else if (!view.is_miss)
            wp_job_skip(job, is_known ? WP_SKIPPED_IMPORTED : WP_SKIPPED_LIVE, view.file, view.line);
        if (done % VIEWS_A_TRANSACTION == 0)
            wp_job_show_storing(job, (double)done / (double)wp_spool_count(sorted));
    }
    return wp_spool_succeeded(sorted, error) && store_batch(&storing, error);
}
