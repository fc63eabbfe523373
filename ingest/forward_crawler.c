#include "ingest/forward_crawler.h"

#include <stdatomic.h>
#include <string.h>

#include "ingest/focus.h"
#include "ingest/threads.h"

/* The budget of one site, in addresses. */
#define PAGES_BEFORE_READING 3
#define FIRST_QUOTA 150
#define QUOTA_A_PAGE 10
#define MOST_A_DAY 500

#define WORKERS 4
#define REQUEST_TIMEOUT_SECONDS 20
#define MOST_SITES 2048
#define MOST_CRAWLS 64
#define MOST_RECHECKS 1024
#define IDLE_MS 60000

struct WpForwardCrawler {
    const WpForwardCrawlPlan *plan;
    WpStore *store;
    pthread_mutex_t store_lock;
    pthread_t workers[WORKERS];
    atomic_bool is_stopping;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    GHashTable *sites; /* by origin */
    guint crawls;
};

/* The sites that readers use */

typedef struct {
    char *path, *referrer;
    gboolean is_new; /* to the crawl */
} View;

typedef struct {
    WpForwardCrawler *crawler;
    char *origin;
    GQueue views;    /* the latest different pages, oldest first */
    GQueue rechecks; /* of char * */
    guint pages_opened;
    guint quota, spent_today;
    gint64 used_at, day_began, granted_at, crawl_began, next_at, next_recheck_at; /* monotonic */
    WpForwardCrawl *crawl;                                                        /* may be NULL */
    gboolean has_work;
    gboolean is_resting; /* its last step left nothing undone */
    gboolean is_busy;    /* a worker has its crawl */
    atomic_bool is_dropped;
} Site;

static void view_free(void *data) {
    View *view = data;
    g_free(view->path);
    g_free(view->referrer);
    g_free(view);
}

static void end_crawl(Site *site) {
    site->crawler->crawls -= site->crawl != NULL;
    g_clear_pointer(&site->crawl, wp_forward_crawl_free);
}

static void site_free(void *data) {
    Site *site = data;
    end_crawl(site);
    g_queue_clear_full(&site->views, view_free);
    g_queue_clear_full(&site->rechecks, g_free);
    g_free(site->origin);
    g_free(site);
}

/* Of those that can be ended without loss; NULL if there is none. */
static Site *least_recently_used(const WpForwardCrawler *crawler, gboolean with_crawl) {
    Site *least = NULL;
    GHashTableIter sites;
    g_hash_table_iter_init(&sites, crawler->sites);
    for (void *value = NULL; g_hash_table_iter_next(&sites, NULL, &value);) {
        Site *site = value;
        gboolean may_end =
            !site->is_busy && (site->crawl ? !wp_forward_crawl_has_unstored(site->crawl) : !with_crawl);
        if (may_end && (!least || site->used_at < least->used_at))
            least = site;
    }
    return least;
}

static Site *use_site(WpForwardCrawler *crawler, const char *origin) {
    gint64 now = g_get_monotonic_time();
    Site *site = g_hash_table_lookup(crawler->sites, origin);
    if (!site) {
        const Site *least =
            g_hash_table_size(crawler->sites) >= MOST_SITES ? least_recently_used(crawler, FALSE) : NULL;
        if (least)
            g_hash_table_remove(crawler->sites, least->origin);
        site = g_new(Site, 1);
        *site = (Site){.crawler = crawler, .origin = g_strdup(origin), .day_began = now};
        g_hash_table_insert(crawler->sites, site->origin, site);
    }
    if (now - site->day_began >= G_TIME_SPAN_DAY) {
        site->day_began = now;
        site->spent_today = 0;
    }
    site->used_at = now;
    return site;
}

/* Workers */

static gboolean keep_waiting(void *data) {
    const Site *site = data;
    return !site->is_dropped && !site->crawler->is_stopping;
}

/* A crawl lasts as long as a reading of robots.txt does. The next finds its way through the stored copies. */
static void ready_crawl(Site *site) {
    WpForwardCrawler *crawler = site->crawler;
    gint64 now = g_get_monotonic_time();
    gboolean is_old = now - site->crawl_began >= crawler->plan->settings->refresh * G_TIME_SPAN_SECOND;
    if (is_old && site->is_resting)
        end_crawl(site);
    if (site->crawl)
        return;
    Site *least = crawler->crawls >= MOST_CRAWLS ? least_recently_used(crawler, TRUE) : NULL;
    if (least) {
        end_crawl(least);
        least->has_work = FALSE;
    }
    WpFetchPlan fetching = crawler->plan->fetching;
    fetching.timeout = REQUEST_TIMEOUT_SECONDS;
    fetching.keep_waiting = keep_waiting;
    fetching.waiting_data = site;
    site->crawl =
        wp_forward_crawl_new(crawler->plan, crawler->store, &crawler->store_lock, site->origin, &fetching);
    site->crawl_began = now;
    crawler->crawls++;
    for (const GList *item = site->views.head; item; item = item->next)
        ((View *)item->data)->is_new = TRUE;
}

/* Copies, so that the crawl can take its time over them without the lock. */
static GQueue take_new_views(Site *site) {
    GQueue views = G_QUEUE_INIT;
    for (const GList *item = site->views.head; item; item = item->next) {
        View *view = item->data;
        if (view->is_new)
            g_queue_push_tail(&views, g_memdup2(&(View){g_strdup(view->path), g_strdup(view->referrer), TRUE},
                                                sizeof(View)));
        view->is_new = FALSE;
    }
    return views;
}

static WpCrawlStep take_step(WpForwardCrawl *crawl, GQueue *views, GQueue *rechecks, gboolean may_explore) {
    for (View *view = NULL; (view = g_queue_pop_head(views)); view_free(view))
        wp_forward_crawl_note_view(crawl, view->path, view->referrer);
    for (char *path = NULL; (path = g_queue_pop_head(rechecks)); g_free(path))
        wp_forward_crawl_recheck(crawl, path);
    return wp_forward_crawl_step(crawl, may_explore);
}

/* NULL unless one is due; then *wait_ms says when to look again. */
static Site *due_site(const WpForwardCrawler *crawler, gint64 *wait_ms) {
    Site *first = NULL;
    GHashTableIter sites;
    g_hash_table_iter_init(&sites, crawler->sites);
    for (void *value = NULL; g_hash_table_iter_next(&sites, NULL, &value);) {
        Site *site = value;
        if (site->has_work && !site->is_busy && (!first || site->next_at < first->next_at))
            first = site;
    }
    gint64 wait = first ? first->next_at - g_get_monotonic_time() : IDLE_MS * G_TIME_SPAN_MILLISECOND;
    *wait_ms = wait / 1000 + 1;
    return wait <= 0 ? first : NULL;
}

static void *work(void *data) {
    WpForwardCrawler *crawler = data;
    guint most_a_day = MIN(MOST_A_DAY, crawler->plan->settings->pages);
    wp_thread_give_way();
    pthread_mutex_lock(&crawler->lock);
    while (!crawler->is_stopping) {
        gint64 wait_ms = 0;
        Site *site = due_site(crawler, &wait_ms);
        if (!site) {
            struct timespec deadline = wp_deadline_in(wait_ms);
            wp_wait_until(&crawler->changed, &crawler->lock, &deadline);
            continue;
        }
        ready_crawl(site);
        GQueue views = take_new_views(site), rechecks = site->rechecks;
        g_queue_init(&site->rechecks);
        gboolean may_explore = site->quota > 0 && site->spent_today < most_a_day;
        site->is_busy = TRUE;
        site->has_work = FALSE;
        pthread_mutex_unlock(&crawler->lock);

        WpCrawlStep step = take_step(site->crawl, &views, &rechecks, may_explore);

        pthread_mutex_lock(&crawler->lock);
        site->is_busy = FALSE;
        site->is_resting = step.is_done;
        site->has_work |= !step.is_done;
        site->next_recheck_at = step.next_recheck_at;
        site->next_at =
            MAX(site->rechecks.length ? step.next_recheck_at : step.next_at, g_get_monotonic_time());
        site->quota -= MIN(site->quota, step.requests);
        site->spent_today += step.requests;
        if (site->is_dropped) {
            g_hash_table_remove(crawler->sites, site->origin);
            pthread_cond_broadcast(&crawler->changed);
        }
    }
    pthread_mutex_unlock(&crawler->lock);
    return NULL;
}

WpForwardCrawler *wp_forward_crawler_start(const WpForwardCrawlPlan *plan, WpStore *store) {
    WpForwardCrawler *crawler = g_new0(WpForwardCrawler, 1);
    crawler->plan = plan;
    crawler->store = store;
    crawler->sites = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, site_free);
    pthread_mutex_init(&crawler->store_lock, NULL);
    pthread_mutex_init(&crawler->lock, NULL);
    wp_cond_init(&crawler->changed);
    for (int i = 0; i < WORKERS; i++)
        wp_thread_start(&crawler->workers[i], "crawler", work, crawler);
    return crawler;
}

void wp_forward_crawler_stop(WpForwardCrawler *crawler) {
    pthread_mutex_lock(&crawler->lock);
    crawler->is_stopping = TRUE;
    pthread_cond_broadcast(&crawler->changed);
    pthread_mutex_unlock(&crawler->lock);
}

void wp_forward_crawler_free(WpForwardCrawler *crawler) {
    wp_forward_crawler_stop(crawler);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(crawler->workers[i], NULL);
    g_hash_table_unref(crawler->sites);
    pthread_cond_destroy(&crawler->changed);
    pthread_mutex_destroy(&crawler->lock);
    pthread_mutex_destroy(&crawler->store_lock);
    g_free(crawler);
}

/* What readers do */

static void wake(Site *site) {
    site->has_work = TRUE;
    pthread_cond_broadcast(&site->crawler->changed);
}

static int has_path(const void *view, const void *path) {
    return g_strcmp0(((const View *)view)->path, path);
}

static void add_view(Site *site, const char *path, const char *referrer) {
    View *view = g_new(View, 1);
    *view = (View){g_strdup(path), g_strdup(referrer), TRUE};
    g_queue_push_tail(&site->views, view);
    if (site->views.length > WP_FOCUS_MOST_OPENED)
        view_free(g_queue_pop_head(&site->views));
    if (++site->pages_opened > PAGES_BEFORE_READING)
        site->quota = MIN(site->quota + QUOTA_A_PAGE, MOST_A_DAY);
}

void wp_forward_crawler_note_view(WpForwardCrawler *crawler, const WpUrl *page, const WpUrl *referrer) {
    pthread_mutex_lock(&crawler->lock);
    Site *site = use_site(crawler, page->origin);
    GList *known = g_queue_find_custom(&site->views, page->path, has_path);
    if (known)
        ((View *)known->data)->is_new = TRUE; /* its copy may have grown old */
    else
        add_view(site, page->path, g_strcmp0(referrer->origin, page->origin) == 0 ? referrer->path : NULL);
    gboolean is_due = !site->granted_at || site->used_at - site->granted_at >=
                                               crawler->plan->settings->refresh * G_TIME_SPAN_SECOND;
    if (site->pages_opened >= PAGES_BEFORE_READING && is_due) {
        site->quota = MAX(site->quota, FIRST_QUOTA);
        site->granted_at = site->used_at;
    }
    if (site->quota > 0)
        wake(site);
    pthread_mutex_unlock(&crawler->lock);
}

void wp_forward_crawler_recheck(WpForwardCrawler *crawler, const WpUrl *page) {
    pthread_mutex_lock(&crawler->lock);
    Site *site = use_site(crawler, page->origin);
    if (site->rechecks.length < MOST_RECHECKS)
        g_queue_push_tail(&site->rechecks, g_strdup(page->path));
    site->next_at = MIN(site->next_at, site->next_recheck_at);
    wake(site);
    pthread_mutex_unlock(&crawler->lock);
}

/* Gives whether a worker still has one of its sites. */
static gboolean drop_sites(WpForwardCrawler *crawler, const char *host) {
    gboolean is_busy = FALSE;
    GHashTableIter sites;
    g_hash_table_iter_init(&sites, crawler->sites);
    for (void *value = NULL; g_hash_table_iter_next(&sites, NULL, &value);) {
        Site *site = value;
        if (!wp_url_has_host(site->origin, host))
            continue;
        site->is_dropped = TRUE;
        is_busy |= site->is_busy;
        if (!site->is_busy)
            g_hash_table_iter_remove(&sites);
    }
    return is_busy;
}

void wp_forward_crawler_drop_host(WpForwardCrawler *crawler, const char *host) {
    pthread_mutex_lock(&crawler->lock);
    while (drop_sites(crawler, host))
        pthread_cond_wait(&crawler->changed, &crawler->lock);
    pthread_mutex_unlock(&crawler->lock);
}
