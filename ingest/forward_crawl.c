#include "ingest/forward_crawl.h"

#include <string.h>

#include "ingest/batch.h"
#include "ingest/focus.h"
#include "ingest/sitemap.h"
#include "store/pages.h"
#include "store/sites.h"

#define MOST_SITEMAP_FILES 4
#define MOST_SITEMAP_BYTES ((gsize)10 * 1024 * 1024)
#define MOST_SITEMAPS_WAITING 1000
#define TRIES 3
#define FAILURES_BEFORE_PAUSE 5
#define FIRST_PAUSE (2 * G_TIME_SPAN_SECOND)
#define LONGEST_PAUSE G_TIME_SPAN_HOUR
#define STORE_PAUSE G_TIME_SPAN_SECOND
/* A copy this new is believed to have all its page's links. */
#define JUST_READ_SECONDS 60

struct WpForwardCrawl {
    const WpForwardCrawlPlan *plan;
    WpStore *store;
    pthread_mutex_t *store_lock;
    char *origin;
    WpSiteNames names;
    WpPageSource source;
    WpFocus *focus;
    GByteArray *robots_text; /* NULL until it has been read */
    WpSiteId site;
    gboolean has_stored_robots;
    WpBatch *batch;
    GPtrArray *sitemaps; /* paths that wait */
    guint sitemaps_read;
    GQueue rechecks; /* of WpLead */
    guint failures;  /* in a row */
    gint64 pause;
    gint64 not_before, no_exploring_before; /* monotonic */
};

WpForwardCrawl *wp_forward_crawl_new(const WpForwardCrawlPlan *plan, WpStore *store,
                                     pthread_mutex_t *store_lock, const char *origin,
                                     const WpFetchPlan *fetching) {
    WpForwardCrawl *crawl = g_new(WpForwardCrawl, 1);
    *crawl = (WpForwardCrawl){.plan = plan,
                              .store = store,
                              .store_lock = store_lock,
                              .origin = g_strdup(origin),
                              .source = {wp_fetcher_new(fetching), &crawl->names, plan->reading,
                                         (const char *const *)plan->settings->exclude, NULL,
                                         wp_live_map_soft_404s(plan->live_map), NULL},
                              .focus = wp_focus_new(plan->settings->depth),
                              .sitemaps = g_ptr_array_new_with_free_func(g_free),
                              .pause = FIRST_PAUSE};
    crawl->names.origin = crawl->origin;
    crawl->names.session_ids = wp_live_map_session_ids(plan->live_map);
    wp_soft_404s_expire(crawl->source.soft_404s, &crawl->names);
    wp_fetcher_keep_pace(crawl->source.fetcher, plan->settings->rate, NULL);
    return crawl;
}

void wp_forward_crawl_free(WpForwardCrawl *crawl) {
    g_clear_pointer(&crawl->batch, wp_batch_free);
    g_clear_pointer(&crawl->robots_text, g_byte_array_unref);
    wp_robots_free(crawl->source.robots);
    g_queue_clear(&crawl->rechecks);
    g_ptr_array_unref(crawl->sitemaps);
    wp_focus_free(crawl->focus);
    wp_fetcher_free(crawl->source.fetcher);
    g_free(crawl->origin);
    g_free(crawl);
}

void wp_forward_crawl_note_view(WpForwardCrawl *crawl, const char *path, const char *referrer) {
    wp_focus_note_opened(crawl->focus, path, referrer);
}

void wp_forward_crawl_recheck(WpForwardCrawl *crawl, const char *path) {
    WpLead *lead = wp_focus_add_public(crawl->focus, path);
    if (!g_queue_find(&crawl->rechecks, lead))
        g_queue_push_tail(&crawl->rechecks, lead);
}

gboolean wp_forward_crawl_has_unstored(const WpForwardCrawl *crawl) {
    return crawl->batch && wp_batch_due(crawl->batch) < G_MAXINT64;
}

static void put_off(gint64 *time, gint64 microseconds) {
    *time = MAX(*time, g_get_monotonic_time() + microseconds);
}

static void back_off(WpForwardCrawl *crawl, gint64 *time) {
    put_off(time, crawl->pause);
    crawl->pause = MIN(crawl->pause * 4, LONGEST_PAUSE);
    crawl->failures = 0;
}

/* A site that turns robots away is explored no further, like one that is in trouble. Rechecks go on, since a
 * refusal is what they look for. */
static void note_response(WpForwardCrawl *crawl, const WpFetched *response) {
    put_off(&crawl->not_before, response->retry_after * G_TIME_SPAN_SECOND);
    if (!response->trouble && response->status != 403) {
        crawl->failures = 0;
        crawl->pause = FIRST_PAUSE;
    } else if (response->status == 429) {
        back_off(crawl, &crawl->not_before);
    } else if (++crawl->failures == FAILURES_BEFORE_PAUSE) {
        back_off(crawl, &crawl->no_exploring_before);
    }
}

static void add_sitemap(WpForwardCrawl *crawl, const char *address) {
    char *path =
        crawl->sitemaps->len < MOST_SITEMAPS_WAITING ? wp_source_sitemap_path(&crawl->source, address) : NULL;
    if (path)
        g_ptr_array_add(crawl->sitemaps, path);
}

static void read_robots(WpForwardCrawl *crawl) {
    g_autoptr(WpFetched) response = wp_fetch_robots(crawl->source.fetcher, &crawl->names);
    if (!response)
        return;
    if (response->trouble) {
        put_off(&crawl->not_before, response->retry_after * G_TIME_SPAN_SECOND);
        back_off(crawl, &crawl->not_before);
        return;
    }
    crawl->robots_text = g_steal_pointer(&response->body);
    crawl->source.robots = wp_robots_parse((const char *)crawl->robots_text->data, crawl->robots_text->len);
    wp_fetcher_keep_pace(crawl->source.fetcher, crawl->plan->settings->rate, crawl->source.robots);
    for (const char *const *address = wp_robots_sitemaps(crawl->source.robots); *address; address++)
        add_sitemap(crawl, *address);
    if (crawl->sitemaps->len == 0)
        add_sitemap(crawl, "/sitemap.xml");
}

/* A large site has a sitemap for each language or part. */
static guint nearest_sitemap(const WpForwardCrawl *crawl) {
    guint nearest = 0, most = 0;
    for (guint i = 0; i < crawl->sitemaps->len; i++) {
        guint shared = wp_focus_shared_names(crawl->focus, crawl->sitemaps->pdata[i]);
        nearest = shared > most ? i : nearest;
        most = MAX(most, shared);
    }
    return nearest;
}

static void read_sitemap(WpForwardCrawl *crawl) {
    guint nearest = nearest_sitemap(crawl);
    g_autoptr(WpFetched) response = wp_fetch_sitemap(crawl->source.fetcher, &crawl->names,
                                                     crawl->sitemaps->pdata[nearest], MOST_SITEMAP_BYTES);
    if (!response)
        return;
    g_ptr_array_remove_index(crawl->sitemaps, nearest);
    note_response(crawl, response);
    crawl->sitemaps_read++;
    g_autoptr(WpSitemap) sitemap =
        response->body ? wp_sitemap_parse(response->body->data, response->body->len) : NULL;
    for (guint i = 0; sitemap && i < sitemap->addresses->len; i++) {
        g_auto(WpUrl) url = {0};
        if (sitemap->is_index)
            add_sitemap(crawl, sitemap->addresses->pdata[i]);
        else if (wp_site_resolve(&crawl->names, &url, crawl->origin, sitemap->addresses->pdata[i]))
            wp_focus_add_sitemap_entry(crawl->focus, url.path, url.spelling);
    }
}

/* A crawl and the store. The learner reports its trouble. */

/* The owner may have forgotten the site since the last step. */
static void find_site(WpForwardCrawl *crawl) {
    WpSiteId site = 0;
    if (!wp_store_ensure_site(crawl->store, &(WpUrl){.origin = crawl->origin, .path = "/"}, &site, NULL) ||
        !site || site == crawl->site)
        return;
    crawl->site = site;
    crawl->has_stored_robots = FALSE;
    g_clear_pointer(&crawl->batch, wp_batch_free);
    crawl->batch = wp_batch_new(site, &crawl->names, crawl->plan->live_map);
    wp_batch_use(crawl->batch, crawl->store);
}

static void store_robots(WpForwardCrawl *crawl) {
    if (crawl->site && !crawl->has_stored_robots)
        crawl->has_stored_robots = wp_store_put_robots(
            crawl->store, crawl->site, (const char *)crawl->robots_text->data, crawl->robots_text->len, NULL);
}

/* FALSE after a failure. Takes `copy`; without one, notes that the stored copy of `lead` is still right. */
static gboolean store_result(WpForwardCrawl *crawl, const WpLead *lead, WpCopy *copy, gboolean is_confirmed) {
    pthread_mutex_lock(crawl->store_lock);
    if (copy)
        wp_batch_put(crawl->batch, copy);
    else if (is_confirmed)
        wp_batch_confirm(crawl->batch, lead->path);
    wp_batch_flush(crawl->batch);
    if (!wp_batch_has_failed(crawl->batch))
        store_robots(crawl);
    gboolean stored =
        wp_batch_take_failure(crawl->batch, NULL) &&
        (!lead || !lead->in_sitemap || wp_store_add_to_sitemap(crawl->store, crawl->site, lead->path, NULL));
    pthread_mutex_unlock(crawl->store_lock);
    if (!stored)
        put_off(&crawl->not_before, STORE_PAUSE);
    return stored;
}

/* A crawl's pages */

static gboolean will_do(const WpForwardCrawl *crawl, const WpLead *lead, const WpCopy *stored) {
    gint64 life = lead->may_have_changed ? JUST_READ_SECONDS : G_MAXINT;
    return stored && stored->kind != WP_COPY_CLOSED &&
           g_get_real_time() / G_USEC_PER_SEC - stored->read_at < MIN(life, crawl->plan->settings->refresh);
}

/* Gives whether the site was asked. */
static gboolean visit(WpForwardCrawl *crawl, WpLead *lead, gboolean is_recheck) {
    pthread_mutex_lock(crawl->store_lock);
    find_site(crawl);
    if (!is_recheck) /* which must not wait for a write */
        store_robots(crawl);
    g_autoptr(WpCopy) stored = crawl->batch ? wp_batch_get(crawl->batch, lead->path) : NULL;
    gboolean store_works = crawl->batch && wp_batch_take_failure(crawl->batch, NULL);
    pthread_mutex_unlock(crawl->store_lock);
    if (!crawl->batch || (!is_recheck && !(store_works && crawl->has_stored_robots))) {
        put_off(&crawl->not_before, STORE_PAUSE);
        return FALSE;
    }
    /* What a reader was sent may have been stored before the site was probed. */
    gboolean is_fresh = !is_recheck && will_do(crawl, lead, stored);
    gboolean is_suspect = is_fresh && wp_page_is_suspect(&crawl->source, stored);
    if (is_fresh && !is_suspect) {
        if (!wp_fetcher_is_postponed(crawl->source.fetcher) && store_result(crawl, lead, NULL, FALSE))
            wp_focus_finish(crawl->focus, lead, stored);
        return FALSE;
    }
    g_auto(WpPageResult) result =
        wp_page_fetch(&crawl->source, lead->path, lead->spelling, stored, !is_recheck && !is_suspect);
    if (!result.response)
        return FALSE;
    note_response(crawl, result.response);
    if (result.response->trouble && ++lead->failures < TRIES)
        return TRUE;
    g_queue_remove(&crawl->rechecks, lead);
    /* It could only fill the one user's search with pages that they have never seen. */
    if (result.copy && result.copy->kind == WP_COPY_PAGE && result.copy->noindex &&
        !wp_focus_is_opened(crawl->focus, lead->path)) {
        wp_copy_free(result.copy);
        result.copy = wp_copy_new(lead->path, WP_COPY_CLOSED);
    }
    wp_focus_finish(crawl->focus, lead, result.copy ? result.copy : stored);
    store_result(crawl, lead, g_steal_pointer(&result.copy), stored && !result.response->trouble);
    return TRUE;
}

static gboolean wants_sitemap(const WpForwardCrawl *crawl) {
    return crawl->sitemaps->len > 0 && crawl->sitemaps_read < MOST_SITEMAP_FILES &&
           wp_focus_lacks_opened_page(crawl->focus);
}

WpCrawlStep wp_forward_crawl_step(WpForwardCrawl *crawl, gboolean may_explore) {
    WpCrawlStep step = {0};
    gboolean must_pause = may_explore && g_get_monotonic_time() < crawl->no_exploring_before;
    may_explore &= !must_pause;
    WpLead *recheck = g_queue_peek_head(&crawl->rechecks);
    gboolean is_on_the_way = FALSE;
    WpLead *lead = recheck || !may_explore ? recheck : wp_focus_next(crawl->focus, &is_on_the_way);
    gboolean reads_sitemap = !recheck && may_explore && !is_on_the_way && wants_sitemap(crawl);
    if (!lead && !reads_sitemap) {
        if (wp_forward_crawl_has_unstored(crawl))
            store_result(crawl, NULL, NULL, FALSE);
        step.is_done = !must_pause && !wp_forward_crawl_has_unstored(crawl);
    } else if (!crawl->source.robots || reads_sitemap) {
        (crawl->source.robots ? read_sitemap : read_robots)(crawl);
        step.requests = !wp_fetcher_is_postponed(crawl->source.fetcher);
    } else if (wp_source_may_read(&crawl->source, lead->path, lead->spelling) &&
               !wp_path_names_a_file(lead->path)) {
        step.requests = (guint)visit(crawl, lead, recheck != NULL);
    } else {
        g_queue_remove(&crawl->rechecks, lead);
        wp_focus_finish(crawl->focus, lead, NULL);
    }
    step.next_recheck_at = step.next_at = MAX(crawl->not_before, wp_fetcher_next_turn(crawl->source.fetcher));
    if (crawl->rechecks.length == 0 && !wp_forward_crawl_has_unstored(crawl))
        step.next_at = MAX(step.next_at, crawl->no_exploring_before);
    return step;
}
