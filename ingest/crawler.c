#include "ingest/crawler.h"

#include <pthread.h>
#include <stdatomic.h>

#include "core/error.h"
#include "ingest/crawl/rechecks.h"
#include "ingest/crawl/round.h"
#include "store/replicas/wishes.h"

#define REQUEST_TIMEOUT_SECONDS 60
#define REQUEST_RETRIES 2
#define IDLE_PAUSE (50 * G_TIME_SPAN_MILLISECOND)
#define FIRST_RETRY_PAUSE (200 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_RETRY_PAUSE G_TIME_SPAN_MINUTE
/* Readers cause rechecks, so even a site on loopback gets no more than twenty a second. */
#define RECHECK_GAP (50 * G_TIME_SPAN_MILLISECOND)
/* So that a busy site's rechecks cannot starve its round. */
#define RECHECKS_IN_A_ROW 3
/* How often rechecks pass through the store, from one server to another. */
#define WISH_PAUSE (500 * G_TIME_SPAN_MILLISECOND)
#define NOTHING_IS_FRESH G_MAXINT64

struct WpCrawler {
    WpCrawlTools tools;
    GStrv aliases;
    WpRechecks *rechecks;
    atomic_bool stopping;
    WpRound *round; /* the latest one that began, or NULL */
    gint64 next_recheck, next_wishes;
    gboolean serves_rechecks, awaits_wishes;
    pthread_mutex_t mutex; /* guards the state */
    WpCrawlState state;
};

static WpCrawlDuty duty_of(const WpCrawler *crawler) {
    const WpCrawlPlan *plan = crawler->tools.plan;
    return plan->duty ? plan->duty(plan->duty_data) : WP_CRAWL_ALONE;
}

static gboolean is_on_duty(const WpCrawler *crawler) {
    WpCrawlDuty duty = duty_of(crawler);
    return !crawler->stopping && (duty == WP_CRAWL_ALONE || duty == WP_CRAWL_FOR_ALL);
}

static gboolean keep_waiting(void *data) {
    WpCrawler *crawler = data;
    wp_batch_flush_if_due(crawler->tools.batch);
    return is_on_duty(crawler);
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

WpCrawler *wp_crawler_new(const WpCrawlPlan *plan, WpStore *store) {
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
    crawler->state.is_running = TRUE;
    crawler->aliases = all_aliases(plan);
    crawler->rechecks = wp_rechecks_new();
    crawler->tools = (WpCrawlTools){
        .plan = plan,
        .store = store,
        .batch = wp_batch_new(store, plan->site, plan->home->origin, plan->learner),
        .fetcher = wp_fetcher_new(&fetching),
        .site = {plan->home->origin, (const char *const *)crawler->aliases},
        .polite = plan->remote_origin || !wp_origin_is_loopback(plan->via ? plan->via : plan->home->origin)};
    return crawler;
}

void wp_crawler_free(WpCrawler *crawler) {
    if (!crawler)
        return;
    wp_round_free(crawler->round);
    wp_fetcher_free(crawler->tools.fetcher);
    wp_batch_free(crawler->tools.batch);
    wp_rechecks_free(crawler->rechecks);
    g_strfreev(crawler->aliases);
    pthread_mutex_destroy(&crawler->mutex);
    g_free(crawler);
}

void wp_crawler_recheck(WpCrawler *crawler, const char *path, gboolean may_be_private) {
    (may_be_private ? wp_rechecks_ask_first : wp_rechecks_ask)(crawler->rechecks, path);
}

void wp_crawler_stop(WpCrawler *crawler) {
    crawler->stopping = TRUE;
}

WpCrawlState wp_crawler_state(WpCrawler *crawler) {
    pthread_mutex_lock(&crawler->mutex);
    WpCrawlState state = crawler->state;
    pthread_mutex_unlock(&crawler->mutex);
    return state;
}

static void note_progress(WpCrawler *crawler, const WpCrawlCounts *counts) {
    pthread_mutex_lock(&crawler->mutex);
    crawler->state.counts = *counts;
    crawler->state.is_running = TRUE;
    if (counts->pages + counts->unchanged > 0)
        crawler->state.failures = 0;
    pthread_mutex_unlock(&crawler->mutex);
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

static gboolean may_go_on(const WpCrawler *crawler) {
    return is_on_duty(crawler) && !wp_batch_has_failed(crawler->tools.batch);
}

static void ask_for_all(WpCrawler *crawler, const GPtrArray *paths) {
    for (guint i = 0; i < paths->len; i++)
        wp_rechecks_ask(crawler->rechecks, paths->pdata[i]);
}

/* The learner reports trouble in the store, and wishes wait until it is over. */
static void take_wishes(WpCrawler *crawler, gint64 now) {
    if (now < crawler->next_wishes)
        return;
    g_autoptr(GPtrArray) paths =
        wp_store_take_rechecks(crawler->tools.store, crawler->tools.plan->site, NULL);
    if (paths)
        ask_for_all(crawler, paths);
    /* One more look after the last other server has gone finds what it left. */
    crawler->awaits_wishes = !paths || duty_of(crawler) == WP_CRAWL_FOR_ALL;
    crawler->next_wishes = now + WISH_PAUSE;
}

static void hand_over_rechecks(WpCrawler *crawler) {
    const WpCrawlPlan *plan = crawler->tools.plan;
    gint64 now = g_get_monotonic_time();
    if (now < crawler->next_wishes)
        return;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (char *path = NULL; paths->len < WP_MOST_WISHES && (path = wp_rechecks_take(crawler->rechecks, now));)
        g_ptr_array_add(paths, path);
    if (paths->len == 0)
        return;
    if (!wp_store_wish_rechecks(crawler->tools.store, plan->site, paths, plan->open_prefixes, NULL))
        ask_for_all(crawler, paths);
    crawler->next_wishes = now + WISH_PAUSE;
}

/* FALSE when none is due. */
static gboolean serve_a_recheck(WpCrawler *crawler) {
    gint64 now = g_get_monotonic_time();
    if (crawler->awaits_wishes || duty_of(crawler) == WP_CRAWL_FOR_ALL)
        take_wishes(crawler, now);
    while (crawler->serves_rechecks && crawler->round && now >= crawler->next_recheck && may_go_on(crawler)) {
        g_autofree char *path = wp_rechecks_take(crawler->rechecks, now);
        if (!path)
            break;
        if (wp_round_recheck(crawler->round, path)) {
            wp_rechecks_rest(crawler->rechecks, path, g_get_monotonic_time());
            crawler->next_recheck = now + RECHECK_GAP;
            return TRUE;
        }
    }
    return FALSE;
}

static gboolean work_through(WpCrawler *crawler, GError **error) {
    const WpCrawlPlan *plan = crawler->tools.plan;
    while (may_go_on(crawler) && wp_round_has_work(crawler->round)) {
        if (!wp_round_step(crawler->round, error))
            return FALSE;
        for (guint served = 0; served < RECHECKS_IN_A_ROW && serve_a_recheck(crawler); served++)
            continue;
        wp_batch_flush_if_due(crawler->tools.batch);
        WpCrawlCounts counts = wp_round_counts(crawler->round);
        note_progress(crawler, &counts);
        if (plan->on_progress)
            plan->on_progress(&counts, plan->progress_data);
    }
    return TRUE;
}

static gboolean run_round(WpCrawler *crawler, gint64 fresh_since, GError **error) {
    g_autoptr(GError) failure = NULL;
    const WpCrawlPlan *plan = crawler->tools.plan;
    if (plan->learner && !plan->via)
        wp_fetcher_set_token(crawler->tools.fetcher, wp_learner_token(plan->learner));
    WpRound *round = wp_round_begin(&crawler->tools, fresh_since, &failure);
    if (round) {
        wp_round_free(crawler->round);
        crawler->round = round;
        work_through(crawler, &failure);
    }
    wp_batch_flush(crawler->tools.batch);
    if (!wp_batch_take_failure(crawler->tools.batch, error))
        return FALSE;
    if (!is_on_duty(crawler))
        return wp_fail(error, "the crawl was stopped before its end; what it read is stored");
    if (failure) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    return wp_round_check_outcome(crawler->round, error);
}

gboolean wp_crawler_run_once(WpCrawler *crawler, WpCrawlCounts *counts, GError **error) {
    gboolean done = run_round(crawler, NOTHING_IS_FRESH, error);
    if (counts)
        *counts = crawler->round ? wp_round_counts(crawler->round) : (WpCrawlCounts){0};
    return done;
}

/* Serves rechecks, and the new links that they bring, until `end` or a failure. */
static gboolean idle_until(WpCrawler *crawler, gint64 end, gboolean follow_links, GError **error) {
    gboolean going_well = TRUE;
    while (going_well && may_go_on(crawler) && g_get_monotonic_time() < end) {
        gboolean busy = serve_a_recheck(crawler);
        if (follow_links && wp_round_has_work(crawler->round)) {
            going_well = wp_round_step(crawler->round, error);
        } else if (!busy) {
            wp_batch_flush(crawler->tools.batch);
            g_usleep(IDLE_PAUSE);
        }
    }
    wp_batch_flush(crawler->tools.batch);
    return wp_batch_take_failure(crawler->tools.batch, going_well ? error : NULL) && going_well;
}

static void crawl_while_on_duty(WpCrawler *crawler) {
    gint64 refresh = MAX(crawler->tools.plan->settings->refresh, 1);
    /* Neither a restart nor a retry makes a remote site serve every page again. */
    gint64 fresh_since = g_get_real_time() / G_USEC_PER_SEC - refresh + 1;
    gint64 retry_pause = FIRST_RETRY_PAUSE;
    g_autofree char *logged = NULL;

    while (is_on_duty(crawler)) {
        g_autoptr(GError) error = NULL;
        if (run_round(crawler, crawler->tools.polite ? fresh_since : NOTHING_IS_FRESH, &error)) {
            note_end(crawler, NULL);
            g_clear_pointer(&logged, g_free);
            retry_pause = FIRST_RETRY_PAUSE;
            /* However long a round takes, the site gets some rest after it. */
            gint64 now = g_get_real_time() / G_USEC_PER_SEC;
            gint64 age = MAX(now - wp_round_oldest_reading(crawler->round), 0); /* the clock may go back */
            gint64 rest = MAX(refresh - age, refresh / 10 + 1);
            if (idle_until(crawler, g_get_monotonic_time() + rest * G_TIME_SPAN_SECOND, TRUE, &error)) {
                fresh_since = g_get_real_time() / G_USEC_PER_SEC;
                continue;
            }
        }
        if (!is_on_duty(crawler))
            return;
        note_end(crawler, error);
        if (g_strcmp0(logged, error->message) != 0) {
            g_warning("the crawler will try again: %s", error->message);
            g_free(logged);
            logged = g_strdup(error->message);
        }
        gint64 retry_at = g_get_monotonic_time() + retry_pause;
        while (!idle_until(crawler, retry_at, FALSE, NULL))
            g_usleep(IDLE_PAUSE);
        retry_pause = MIN(retry_pause * 2, MIN(LONGEST_RETRY_PAUSE, refresh * G_TIME_SPAN_SECOND));
    }
}

static void reset_state(WpCrawler *crawler, gboolean is_elsewhere) {
    pthread_mutex_lock(&crawler->mutex);
    crawler->state = (WpCrawlState){.is_running = !is_elsewhere, .is_elsewhere = is_elsewhere};
    pthread_mutex_unlock(&crawler->mutex);
}

void wp_crawler_run_forever(WpCrawler *crawler) {
    crawler->serves_rechecks = TRUE;
    while (!crawler->stopping) {
        if (is_on_duty(crawler)) {
            reset_state(crawler, FALSE);
            crawler->awaits_wishes = TRUE;
            crawl_while_on_duty(crawler);
            g_clear_pointer(&crawler->round, wp_round_free);
            continue;
        }
        if (duty_of(crawler) == WP_CRAWL_ELSEWHERE) {
            reset_state(crawler, TRUE);
            hand_over_rechecks(crawler);
        }
        g_usleep(IDLE_PAUSE);
    }
}
