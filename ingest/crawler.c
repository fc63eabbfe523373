#include "ingest/crawler.h"

#include <malloc.h>
#include <stdatomic.h>

#include "ingest/crawl_queues.h"
#include "ingest/round.h"
#include "ingest/threads.h"
#include "store/pages.h"

#define REQUEST_TIMEOUT_SECONDS 60
#define REQUEST_RETRIES 2
#define FIRST_RETRY_PAUSE (200 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_RETRY_PAUSE G_TIME_SPAN_MINUTE
/* Readers cause rechecks, so even a site on loopback gets no more than twenty a second. */
#define RECHECK_GAP (50 * G_TIME_SPAN_MILLISECOND)
/* So that a busy site's rechecks cannot starve its round. */
#define RECHECKS_IN_A_ROW 3
/* How often rechecks pass through the store, from one server to another. */
#define HANDOVER_PAUSE (500 * G_TIME_SPAN_MILLISECOND)
#define NOTHING_IS_FRESH G_MAXINT64
#define NEVER G_MAXINT64

#define TURN (150 * G_TIME_SPAN_MILLISECOND)
#define SCAN_PAUSE (50 * G_TIME_SPAN_MILLISECOND)
#define STUCK_AFTER (50 * G_TIME_SPAN_MILLISECOND)
#define MOST_WORKERS 32
/* For so long, a spare worker waits for work, and a connection for its site's next turn. */
#define LINGER (2 * G_TIME_SPAN_SECOND)
/* Between turns. The allocator keeps what many first rounds at once would take. */
#define MOST_KEPT_CONNECTIONS 16

typedef enum {
    PHASE_OFF,       /* this server does not crawl the site */
    PHASE_BEGINNING, /* a round, whose robots.txt comes next */
    PHASE_ROUND,
    PHASE_REST,  /* after a good round: rechecks, and the new links that they bring */
    PHASE_RETRY, /* after a failure: rechecks alone */
} Phase;

/* Times are monotonic microseconds. The worker whose turn it is has all but the atomics and the rechecks. */
struct WpCrawler {
    WpCrawlers *pool; /* NULL in a command */
    WpCrawlPlan plan;
    WpCrawlContext context;
    GStrv aliases;
    Phase phase;
    WpRound *round;     /* the latest one that began, or NULL */
    gint64 fresh_since; /* for the next, in Unix seconds */
    gint64 next_round, retry_pause;
    char *logged; /* the latest failure */

    WpRechecks *rechecks;
    char *recheck; /* the one in hand, or NULL */
    guint rechecks_in_a_row;
    gint64 next_recheck, next_handover;
    atomic_bool has_stored_rechecks;

    gboolean has_turn, is_stuck; /* the pool's lock guards these */
    gboolean keeps_connection;
    gint64 last_turn;

    pthread_mutex_t mutex; /* guards the next */
    WpCrawlState state;
};

struct WpCrawlers {
    GPtrArray *all; /* of WpCrawler */
    char *db;
    guint most_pages;
    _Atomic(WpStore *) first_store; /* until the first worker has it */
    atomic_bool is_stopping, must_poll_again;
    atomic_uint kept_connections;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    guint workers, idle, stuck;
    gint64 next_poll, no_growth_before;
    gboolean favours_rechecks; /* in the next turn */
    gboolean has_unjoined;
    pthread_t unjoined; /* the last worker to end; each joins the one before */
};

/* One site's crawler */

static WpCrawlRole role_of(const WpCrawler *crawler) {
    if (crawler->pool && crawler->pool->is_stopping)
        return WP_CRAWL_UNDECIDED;
    return crawler->plan.role ? crawler->plan.role(crawler->plan.role_data) : WP_CRAWL_ALONE;
}

static gboolean may_crawl(const WpCrawler *crawler) {
    WpCrawlRole role = role_of(crawler);
    return role == WP_CRAWL_ALONE || role == WP_CRAWL_FOR_ALL;
}

static void note_stuck(WpCrawler *crawler);

static gboolean keep_waiting(void *data) {
    WpCrawler *crawler = data;
    wp_batch_flush_if_due(crawler->context.batch);
    if (crawler->pool &&
        g_get_monotonic_time() - wp_fetcher_last_start(crawler->context.fetcher) >= STUCK_AFTER)
        note_stuck(crawler);
    return may_crawl(crawler);
}

/* An origin that is asked directly writes its own address into redirects and links. */
static GStrv all_aliases(const WpCrawlPlan *plan) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (plan->aliases)
        g_strv_builder_addv(builder, (const char **)plan->aliases);
    if (plan->via)
        g_strv_builder_add(builder, plan->via);
    return g_strv_builder_end(builder);
}

static WpCrawler *crawler_new(const WpCrawlPlan *plan, WpCrawlers *pool, gboolean is_one_of_many) {
    WpCrawler *crawler = g_new0(WpCrawler, 1);
    WpFetchPlan fetching = plan->fetching;
    fetching.via = plan->via;
    fetching.via_keeps_host = plan->via_keeps_host;
    fetching.signed_in_prefixes = plan->members.prefixes;
    fetching.credential = plan->members.credential;
    fetching.timeout = REQUEST_TIMEOUT_SECONDS;
    fetching.retries = REQUEST_RETRIES;
    fetching.keep_waiting = keep_waiting;
    fetching.waiting_data = crawler;
    pthread_mutex_init(&crawler->mutex, NULL);
    crawler->pool = pool;
    crawler->plan = *plan;
    crawler->state.is_running = TRUE;
    crawler->aliases = all_aliases(plan);
    crawler->rechecks = wp_rechecks_new();
    const WpUrl *home = plan->home;
    crawler->context = (WpCrawlContext){
        .plan = &crawler->plan,
        .batch = wp_batch_new(plan->site, &crawler->context.site, plan->live_map),
        .fetcher = wp_fetcher_new(&fetching),
        .site = {home->origin, (const char *const *)crawler->aliases, home->path, plan->foreign_folders},
        .polite = plan->remote_origin || !wp_origin_is_loopback(plan->via ? plan->via : home->origin),
        .of_site = is_one_of_many ? g_strconcat(" of ", home->origin, home->path, NULL) : g_strdup("")};
    return crawler;
}

static void crawler_free(void *data) {
    WpCrawler *crawler = data;
    wp_round_free(crawler->round);
    wp_fetcher_free(crawler->context.fetcher);
    wp_batch_free(crawler->context.batch);
    wp_rechecks_free(crawler->rechecks);
    g_strfreev(crawler->aliases);
    g_free(crawler->context.of_site);
    g_free(crawler->logged);
    pthread_mutex_destroy(&crawler->mutex);
    g_free(crawler);
}

static void use_store(WpCrawler *crawler, WpStore *store) {
    crawler->context.store = store;
    wp_batch_use(crawler->context.batch, store);
}

static gboolean is_postponed(const WpCrawler *crawler) {
    return wp_fetcher_is_postponed(crawler->context.fetcher);
}

WpCrawlState wp_crawler_state(WpCrawler *crawler) {
    pthread_mutex_lock(&crawler->mutex);
    WpCrawlState state = crawler->state;
    pthread_mutex_unlock(&crawler->mutex);
    return state;
}

static void reset_state(WpCrawler *crawler, gboolean is_elsewhere) {
    pthread_mutex_lock(&crawler->mutex);
    crawler->state = (WpCrawlState){.is_running = !is_elsewhere, .is_elsewhere = is_elsewhere};
    pthread_mutex_unlock(&crawler->mutex);
}

static void note_progress(WpCrawler *crawler) {
    WpCrawlCounts counts = wp_round_counts(crawler->round);
    pthread_mutex_lock(&crawler->mutex);
    crawler->state.counts = counts;
    crawler->state.is_running = TRUE;
    if (counts.pages + counts.unchanged > 0)
        crawler->state.failures = 0;
    pthread_mutex_unlock(&crawler->mutex);
    if (crawler->plan.on_progress)
        crawler->plan.on_progress(&counts, crawler->plan.progress_data);
}

/* `error` is NULL if the round ended well. */
static void note_end(WpCrawler *crawler, const GError *error) {
    WpCrawlState *state = &crawler->state;
    g_autofree char *message = g_utf8_make_valid(error ? error->message : "", -1);
    pthread_mutex_lock(&crawler->mutex);
    state->is_running = FALSE;
    state->rounds += !error;
    state->failures = error ? state->failures + 1 : 0;
    g_strlcpy(state->failure, message, sizeof state->failure);
    const char *end = NULL;
    g_utf8_validate(state->failure, -1, &end); /* the cut may fall within a character */
    state->failure[end - state->failure] = '\0';
    pthread_mutex_unlock(&crawler->mutex);
}

/* Rounds */

static void begin_round(WpCrawler *crawler, GError **error) {
    const WpCrawlContext *context = &crawler->context;
    if (crawler->plan.live_map && !crawler->plan.via)
        wp_fetcher_set_token(context->fetcher, wp_live_map_token(crawler->plan.live_map));
    WpRound *round =
        wp_round_begin(context, context->polite ? crawler->fresh_since : NOTHING_IS_FRESH, error);
    if (!round)
        return;
    wp_round_free(crawler->round);
    crawler->round = round;
    crawler->phase = PHASE_ROUND;
    crawler->rechecks_in_a_row = RECHECKS_IN_A_ROW; /* the home page's links say which ones it may serve */
}

/* FALSE once the round has ended: well, unless there is an error. */
static gboolean step_round(WpCrawler *crawler, GError **error) {
    WpBatch *batch = crawler->context.batch;
    g_autoptr(GError) failure = NULL;
    if (crawler->phase == PHASE_BEGINNING)
        begin_round(crawler, &failure);
    else if ((is_postponed(crawler) || !wp_batch_has_failed(batch)) &&
             wp_round_step(crawler->round, &failure) && !is_postponed(crawler))
        note_progress(crawler);
    if (is_postponed(crawler) ||
        (!failure && !wp_batch_has_failed(batch) && wp_round_has_work(crawler->round)))
        return TRUE;
    wp_batch_flush(batch);
    if (!wp_batch_take_failure(batch, error))
        return FALSE;
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    else
        wp_round_check_outcome(crawler->round, error);
    return FALSE;
}

gboolean wp_crawl_once(const WpCrawlPlan *plan, WpStore *store, WpCrawlCounts *counts, GError **error) {
    WpCrawler *crawler = crawler_new(plan, NULL, FALSE);
    use_store(crawler, store);
    crawler->phase = PHASE_BEGINNING;
    crawler->fresh_since = NOTHING_IS_FRESH;
    GError *failure = NULL;
    while (step_round(crawler, &failure)) {
        gint64 wake_at =
            MIN(wp_fetcher_next_turn(crawler->context.fetcher), wp_batch_due(crawler->context.batch));
        gint64 wait = wake_at - g_get_monotonic_time();
        if (is_postponed(crawler) && wait > 0)
            g_usleep((gulong)wait);
        wp_batch_flush_if_due(crawler->context.batch);
    }
    *counts = crawler->round ? wp_round_counts(crawler->round) : (WpCrawlCounts){0};
    crawler_free(crawler);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

static gint64 refresh_seconds(const WpCrawler *crawler) {
    return MAX(crawler->plan.settings->refresh, 1);
}

static void begin_rest(WpCrawler *crawler) {
    note_end(crawler, NULL);
    wp_round_trim(crawler->round);
    g_clear_pointer(&crawler->logged, g_free);
    crawler->retry_pause = FIRST_RETRY_PAUSE;
    gint64 now = g_get_real_time() / G_USEC_PER_SEC, refresh = refresh_seconds(crawler);
    gint64 age = MAX(now - wp_round_oldest_reading(crawler->round), 0); /* the clock may go back */
    /* However long a round takes, the site gets some rest after it. */
    crawler->next_round = g_get_monotonic_time() + MAX(refresh - age, refresh / 10 + 1) * G_TIME_SPAN_SECOND;
    crawler->phase = PHASE_REST;
}

static void retry_later(WpCrawler *crawler, const GError *error) {
    note_end(crawler, error);
    if (g_strcmp0(crawler->logged, error->message) != 0) {
        g_warning("the crawler%s will try again: %s", crawler->context.of_site, error->message);
        g_free(crawler->logged);
        crawler->logged = g_strdup(error->message);
    }
    crawler->next_round = g_get_monotonic_time() + crawler->retry_pause;
    gint64 longest = MIN(LONGEST_RETRY_PAUSE, refresh_seconds(crawler) * G_TIME_SPAN_SECOND);
    crawler->retry_pause = MIN(crawler->retry_pause * 2, longest);
    crawler->phase = PHASE_RETRY;
}

static gboolean is_between_rounds(const WpCrawler *crawler) {
    return crawler->phase == PHASE_REST || crawler->phase == PHASE_RETRY;
}

static gboolean has_new_links(const WpCrawler *crawler) {
    return crawler->phase == PHASE_REST && wp_round_has_work(crawler->round);
}

/* FALSE if there was nothing to do. */
static gboolean step_between_rounds(WpCrawler *crawler, gint64 now, GError **error) {
    WpBatch *batch = crawler->context.batch;
    if (is_postponed(crawler) ||
        (has_new_links(crawler) && now < crawler->next_round && !wp_batch_has_failed(batch)))
        return wp_round_step(crawler->round, error);
    wp_batch_flush(batch);
    if (!wp_batch_take_failure(batch, crawler->phase == PHASE_REST ? error : NULL) &&
        crawler->phase == PHASE_REST)
        return FALSE;
    if (now < crawler->next_round)
        return FALSE;
    if (crawler->phase == PHASE_REST)
        crawler->fresh_since = g_get_real_time() / G_USEC_PER_SEC;
    crawler->phase = PHASE_BEGINNING;
    return TRUE;
}

/* Rechecks */

void wp_crawler_recheck(WpCrawler *crawler, const char *path, gboolean may_be_private) {
    wp_rechecks_ask(crawler->rechecks, path, may_be_private);
}

static void ask_for_all(WpCrawler *crawler, const GPtrArray *paths) {
    for (guint i = 0; i < paths->len; i++)
        wp_rechecks_ask(crawler->rechecks, paths->pdata[i], FALSE);
}

/* The learner reports trouble in the store, and they wait there until it is over. */
static void take_stored_rechecks(WpCrawler *crawler) {
    g_autoptr(GPtrArray) paths = wp_store_take_rechecks(crawler->context.store, crawler->plan.site, NULL);
    if (paths)
        ask_for_all(crawler, paths);
    else
        crawler->pool->must_poll_again = TRUE;
}

static void hand_over_rechecks(WpCrawler *crawler) {
    const WpCrawlPlan *plan = &crawler->plan;
    gint64 now = g_get_monotonic_time();
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (char *path = NULL;
         paths->len < WP_MOST_RECHECKS && (path = wp_rechecks_take(crawler->rechecks, now));)
        g_ptr_array_add(paths, path);
    if (paths->len == 0)
        return;
    if (!wp_store_request_rechecks(crawler->context.store, plan->site, paths, plan->open_prefixes, NULL))
        ask_for_all(crawler, paths);
    crawler->next_handover = now + HANDOVER_PAUSE;
}

/* FALSE when none is due. */
static gboolean step_rechecks(WpCrawler *crawler, gint64 now) {
    if (!is_postponed(crawler) && crawler->round && now >= crawler->next_recheck &&
        crawler->rechecks_in_a_row < RECHECKS_IN_A_ROW && !wp_batch_has_failed(crawler->context.batch))
        crawler->recheck = wp_rechecks_take(crawler->rechecks, now);
    if (!crawler->recheck)
        return FALSE;
    gboolean is_allowed = wp_round_recheck(crawler->round, crawler->recheck);
    if (is_postponed(crawler))
        return TRUE;
    if (is_allowed) {
        wp_rechecks_rest(crawler->rechecks, crawler->recheck, g_get_monotonic_time());
        crawler->next_recheck = now + RECHECK_GAP;
        crawler->rechecks_in_a_row++;
    }
    g_clear_pointer(&crawler->recheck, g_free);
    return TRUE;
}

/* Turns */

/* A recheck or one step of a round. FALSE if there is none to take now. */
static gboolean step(WpCrawler *crawler) {
    gint64 now = g_get_monotonic_time();
    wp_batch_flush_if_due(crawler->context.batch);
    if (is_postponed(crawler) && now < wp_fetcher_next_turn(crawler->context.fetcher))
        return FALSE;
    if (step_rechecks(crawler, now))
        return TRUE;
    crawler->rechecks_in_a_row = 0;
    g_autoptr(GError) error = NULL;
    gboolean was_in_round = !is_between_rounds(crawler);
    if (was_in_round ? step_round(crawler, &error) : step_between_rounds(crawler, now, &error))
        return TRUE;
    if (!may_crawl(crawler)) /* it gave up a request, which says nothing about the site */
        return FALSE;
    if (error)
        retry_later(crawler, error);
    else if (was_in_round)
        begin_rest(crawler);
    return FALSE;
}

static void switch_on(WpCrawler *crawler) {
    reset_state(crawler, FALSE);
    crawler->phase = PHASE_BEGINNING;
    /* Neither a restart nor a retry makes a remote site serve every page again. */
    crawler->fresh_since = g_get_real_time() / G_USEC_PER_SEC - refresh_seconds(crawler) + 1;
    crawler->retry_pause = FIRST_RETRY_PAUSE;
    crawler->has_stored_rechecks = TRUE;
}

static void switch_off(WpCrawler *crawler) {
    if (crawler->recheck)
        wp_rechecks_ask(crawler->rechecks, crawler->recheck, TRUE);
    wp_fetcher_cancel(crawler->context.fetcher);
    wp_batch_flush(crawler->context.batch);
    wp_batch_take_failure(crawler->context.batch, NULL);
    g_clear_pointer(&crawler->recheck, g_free);
    g_clear_pointer(&crawler->logged, g_free);
    g_clear_pointer(&crawler->round, wp_round_free);
    crawler->phase = PHASE_OFF;
}

/* When it has something to do; that may be long ago. */
static gint64 due_time(WpCrawler *crawler, gint64 now, gboolean *has_rechecks) {
    *has_rechecks = crawler->recheck || wp_rechecks_has_ready(crawler->rechecks, now);
    if (may_crawl(crawler) != (crawler->phase != PHASE_OFF))
        return 0;
    if (crawler->phase == PHASE_OFF) {
        if (role_of(crawler) != WP_CRAWL_ELSEWHERE)
            return NEVER;
        return !crawler->state.is_elsewhere ? 0 : *has_rechecks ? crawler->next_handover : NEVER;
    }
    gint64 due = crawler->has_stored_rechecks ? 0 : wp_batch_due(crawler->context.batch);
    if (is_postponed(crawler))
        return MIN(due, wp_fetcher_next_turn(crawler->context.fetcher));
    if (!is_between_rounds(crawler) || has_new_links(crawler) || wp_batch_has_failed(crawler->context.batch))
        return 0;
    due = MIN(due, crawler->next_round);
    return *has_rechecks && crawler->round ? MIN(due, crawler->next_recheck) : due;
}

static void keep_or_drop_connection(WpCrawler *crawler) {
    WpCrawlers *pool = crawler->pool;
    gint64 now = g_get_monotonic_time();
    gboolean has_rechecks = FALSE;
    gboolean is_due_soon =
        crawler->phase != PHASE_OFF && due_time(crawler, now, &has_rechecks) < now + LINGER;
    pool->kept_connections -= (guint)crawler->keeps_connection;
    crawler->keeps_connection = is_due_soon && pool->kept_connections < MOST_KEPT_CONNECTIONS;
    pool->kept_connections += (guint)crawler->keeps_connection;
    if (!crawler->keeps_connection)
        wp_fetcher_disconnect(crawler->context.fetcher);
}

static void take_turn(WpCrawler *crawler, WpStore *store) {
    gint64 end = g_get_monotonic_time() + TURN;
    use_store(crawler, store);
    if (may_crawl(crawler)) {
        if (crawler->phase == PHASE_OFF)
            switch_on(crawler);
        if (atomic_exchange(&crawler->has_stored_rechecks, FALSE))
            take_stored_rechecks(crawler);
        while (step(crawler) && may_crawl(crawler) && g_get_monotonic_time() < end)
            continue;
    } else if (crawler->phase != PHASE_OFF) {
        switch_off(crawler);
    } else if (role_of(crawler) == WP_CRAWL_ELSEWHERE) {
        reset_state(crawler, TRUE);
        hand_over_rechecks(crawler);
    }
    keep_or_drop_connection(crawler);
    crawler->last_turn = g_get_monotonic_time();
}

/* The pool */

/* Under the lock: the site that has been due longest, or NULL and when to look again. Every other turn goes
 * to one with rechecks, so that those neither wait for all the rounds nor starve them. */
static WpCrawler *next_due(const WpCrawlers *pool, gint64 now, gint64 *wake_at) {
    WpCrawler *next = NULL;
    gint64 next_since = NEVER;
    gboolean next_is_favoured = FALSE;
    *wake_at = now + SCAN_PAUSE;
    for (guint i = 0; i < pool->all->len; i++) {
        WpCrawler *crawler = pool->all->pdata[i];
        if (crawler->has_turn)
            continue;
        gboolean has_rechecks = FALSE;
        gint64 due = due_time(crawler, now, &has_rechecks), since = MAX(due, crawler->last_turn);
        gboolean is_favoured = has_rechecks && pool->favours_rechecks;
        *wake_at = MIN(*wake_at, due);
        if (due <= now && (is_favoured == next_is_favoured ? since < next_since : is_favoured)) {
            next = crawler;
            next_since = since;
            next_is_favoured = is_favoured;
        }
    }
    return next;
}

static gboolean crawls_for_others(const WpCrawlers *pool) {
    for (guint i = 0; i < pool->all->len; i++)
        if (role_of(pool->all->pdata[i]) == WP_CRAWL_FOR_ALL)
            return TRUE;
    return FALSE;
}

/* One query finds the sites for which other servers have left rechecks. */
static void poll_store(WpCrawlers *pool, WpStore *store) {
    gboolean is_shared = crawls_for_others(pool);
    if (!atomic_exchange(&pool->must_poll_again, FALSE) && !is_shared)
        return;
    g_autoptr(GArray) sites = wp_store_sites_with_rechecks(store, NULL);
    if (is_shared || !sites) /* one more look after the last other server has gone finds what it left */
        pool->must_poll_again = TRUE;
    for (guint i = 0; sites && i < sites->len; i++)
        for (guint j = 0; j < pool->all->len; j++) {
            WpCrawler *crawler = pool->all->pdata[j];
            if (crawler->plan.site == g_array_index(sites, WpSiteId, i))
                crawler->has_stored_rechecks = TRUE;
        }
}

/* Until the pool stops, or this worker has been idle for a while and another is idle too. */
static void take_turns(WpCrawlers *pool, WpStore *store) {
    gint64 worked_at = g_get_monotonic_time();
    pthread_mutex_lock(&pool->lock);
    for (;;) {
        if (!pool->is_stopping && g_get_monotonic_time() >= pool->next_poll) {
            pool->next_poll = g_get_monotonic_time() + HANDOVER_PAUSE;
            pthread_mutex_unlock(&pool->lock);
            poll_store(pool, store);
            pthread_mutex_lock(&pool->lock);
        }
        gboolean is_stopping =
            pool->is_stopping; /* before the scan, which then finds all that are still on */
        gint64 now = g_get_monotonic_time(), wake_at = 0;
        WpCrawler *crawler = next_due(pool, now, &wake_at);
        if (crawler) {
            crawler->has_turn = TRUE;
            pool->favours_rechecks = !pool->favours_rechecks;
            pthread_mutex_unlock(&pool->lock);
            take_turn(crawler, store);
            pthread_mutex_lock(&pool->lock);
            pool->stuck -= (guint)crawler->is_stuck;
            crawler->has_turn = crawler->is_stuck = FALSE;
            worked_at = crawler->last_turn;
        } else if (is_stopping || (pool->idle > 0 && now - worked_at >= LINGER)) {
            break;
        } else {
            struct timespec deadline = wp_deadline_at(wake_at);
            pool->idle++;
            wp_wait_until(&pool->changed, &pool->lock, &deadline);
            pool->idle--;
        }
    }
    pthread_mutex_unlock(&pool->lock);
}

static WpStore *open_store(const char *db, WpStoreOpening opening, guint most_pages, GError **error) {
    WpStore *store = wp_store_open(db, opening, error);
    if (store) {
        wp_store_keep_small_cache(store);
        wp_store_limit_pages(store, most_pages);
    }
    return store;
}

static void *work(void *data) {
    WpCrawlers *pool = data;
    wp_thread_give_way();
    WpStore *store = atomic_exchange(&pool->first_store, NULL);
    if (!store) /* the learner reports trouble in the store */
        store = open_store(pool->db, WP_STORE_EXISTING, pool->most_pages, NULL);
    gboolean has_store = store != NULL;
    if (has_store) {
        take_turns(pool, store);
        wp_store_close(store);
    }
    pthread_mutex_lock(&pool->lock);
    if (!has_store)
        pool->no_growth_before = g_get_monotonic_time() + LINGER;
    gboolean must_join = pool->has_unjoined;
    pthread_t earlier = pool->unjoined;
    pool->unjoined = pthread_self();
    pool->has_unjoined = TRUE;
    gboolean was_last_spare = --pool->workers == 1 && has_store && !pool->is_stopping;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    if (must_join)
        pthread_join(earlier, NULL);
    if (was_last_spare) /* each worker has left a heap of its own, which would stay resident */
        malloc_trim(0);
    return NULL;
}

/* Called again and again during a slow request. If every worker is in one, another starts for what is due. */
static void note_stuck(WpCrawler *crawler) {
    WpCrawlers *pool = crawler->pool;
    gint64 now = g_get_monotonic_time(), wake_at = 0;
    pthread_mutex_lock(&pool->lock);
    pool->stuck += !crawler->is_stuck;
    crawler->is_stuck = TRUE;
    if (pool->stuck == pool->workers && pool->workers < MIN(MOST_WORKERS, pool->all->len) &&
        now >= pool->no_growth_before && !pool->is_stopping &&
        (next_due(pool, now, &wake_at) || (now >= pool->next_poll && crawls_for_others(pool)))) {
        pthread_t thread; /* it inherits our name; and if the system gives none, the sites can wait */
        pool->workers += pthread_create(&thread, NULL, work, pool) == 0;
    }
    pthread_mutex_unlock(&pool->lock);
}

WpCrawlers *wp_crawlers_start(const WpCrawlPlan *plans, guint count, const char *db, guint most_pages,
                              GError **error) {
    WpStore *store = open_store(db, WP_STORE_CREATE, most_pages, error);
    if (!store)
        return NULL;
    WpCrawlers *pool = g_new0(WpCrawlers, 1);
    pool->all = g_ptr_array_new_with_free_func(crawler_free);
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(pool->all, crawler_new(&plans[i], pool, count > 1));
    pool->db = g_strdup(db);
    pool->most_pages = most_pages;
    pool->first_store = store;
    pool->workers = 1;
    pthread_mutex_init(&pool->lock, NULL);
    wp_cond_init(&pool->changed);
    pthread_t thread;
    pthread_mutex_lock(&pool->lock); /* so that it has its name before it starts another */
    wp_thread_start(&thread, "crawler", work, pool);
    pthread_mutex_unlock(&pool->lock);
    return pool;
}

WpCrawler *wp_crawlers_get(WpCrawlers *crawlers, guint index) {
    return crawlers->all->pdata[index];
}

void wp_crawlers_stop(WpCrawlers *crawlers) {
    crawlers->is_stopping = TRUE;
    pthread_cond_broadcast(&crawlers->changed); /* a worker that misses this looks again in a moment */
}

void wp_crawlers_free(WpCrawlers *crawlers) {
    wp_crawlers_stop(crawlers);
    pthread_mutex_lock(&crawlers->lock);
    while (crawlers->workers > 0)
        pthread_cond_wait(&crawlers->changed, &crawlers->lock);
    pthread_mutex_unlock(&crawlers->lock);
    pthread_join(crawlers->unjoined, NULL);
    g_ptr_array_unref(crawlers->all);
    pthread_cond_destroy(&crawlers->changed);
    pthread_mutex_destroy(&crawlers->lock);
    g_free(crawlers->db);
    g_free(crawlers);
}
