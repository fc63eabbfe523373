#include "ingest/passing.h"

#include <pthread.h>

#include "core/error.h"
#include "ingest/passing/inbox.h"
#include "ingest/passing/judge.h"
#include "store/threads.h"

#define ROBOTS_TIMEOUT_SECONDS 5
#define ROBOTS_GRACE_AT_STOP G_TIME_SPAN_SECOND
#define RETRY_PAUSE G_TIME_SPAN_SECOND
/* The thread may use one part in this many of a core, and save up for a burst. */
#define CPU_SHARE_DIVISOR 10
#define CPU_BURST G_TIME_SPAN_SECOND

struct WpPassing {
    WpInbox *inbox;
    WpFetcher *fetcher;
    WpJudge *judge;
    pthread_t thread;
    /* In reverse mode, a late answer can only hide a page. In forward mode, it could show one again. */
    gboolean retries;
    gint64 last_failure;
};

void wp_passing_answer_free(WpPassingAnswer *answer) {
    if (!answer)
        return;
    g_free(answer->url);
    g_free(answer->content_type);
    g_free(answer->robots_tag);
    g_free(answer->referrer_policy);
    g_free(answer->location);
    g_clear_pointer(&answer->body, g_byte_array_unref);
    g_free(answer);
}

static gint64 thread_cpu_time(void) {
    struct timespec used = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * G_USEC_PER_SEC + used.tv_nsec / 1000;
}

/* A failing store still serves some answers, so only a quiet hour ends an episode. */
static void note_failure(WpPassing *passing, const GError *error) {
    gint64 now = g_get_monotonic_time();
    if (!passing->last_failure || now - passing->last_failure > G_TIME_SPAN_HOUR)
        g_warning("passing pages are not being stored: %s", error->message);
    passing->last_failure = now;
}

/* Waits out the store's trouble, since this may be the only sign that a page has turned private. */
static gboolean read_answer(WpPassing *passing, const WpPassingAnswer *answer) {
    do {
        g_autoptr(GError) error = NULL;
        if (wp_judge_answer(passing->judge, answer, &error))
            return TRUE;
        note_failure(passing, error);
        if (!passing->retries || !g_error_matches(error, WP_ERROR, WP_ERROR_STORE_TROUBLE))
            return FALSE;
        wp_inbox_pause(passing->inbox, RETRY_PAUSE);
    } while (wp_inbox_closed_for(passing->inbox) == 0);
    return FALSE;
}

static void *read_answers(void *data) {
    WpPassing *passing = data;
    wp_thread_give_way();
    gint64 paid_until = 0; /* when the CPU used so far will have been earned */
    for (WpPassingAnswer *answer = NULL; (answer = wp_inbox_take(passing->inbox));) {
        gint64 cpu_before = thread_cpu_time();
        gboolean failed = !read_answer(passing, answer);
        wp_passing_answer_free(answer);
        if (failed && wp_inbox_closed_for(passing->inbox) > 0)
            break; /* each of the rest would wait for the same lock */

        gint64 now = g_get_monotonic_time();
        paid_until = MAX(paid_until, now - CPU_BURST * CPU_SHARE_DIVISOR) +
                     (thread_cpu_time() - cpu_before) * CPU_SHARE_DIVISOR;
        if (paid_until > now)
            wp_inbox_pause(passing->inbox, paid_until - now);
    }
    return NULL;
}

static gboolean keep_waiting(void *inbox) {
    return wp_inbox_closed_for(inbox) < ROBOTS_GRACE_AT_STOP;
}

static gboolean refuse_all(const struct sockaddr *address G_GNUC_UNUSED, const void *data G_GNUC_UNUSED) {
    return FALSE;
}

WpPassing *wp_passing_start(const WpPassingPlan *plan, WpStore *store) {
    WpPassing *passing = g_new0(WpPassing, 1);
    passing->inbox = wp_inbox_new();
    passing->retries = plan->site != 0;
    passing->fetcher =
        wp_fetcher_new(&(WpFetchPlan){.ca_file = plan->ca_file,
                                      .timeout = ROBOTS_TIMEOUT_SECONDS,
                                      .may_connect = plan->may_connect ? plan->may_connect : refuse_all,
                                      .may_connect_data = plan->may_connect_data,
                                      .keep_waiting = keep_waiting,
                                      .waiting_data = passing->inbox});
    passing->judge = wp_judge_new(plan, store, passing->fetcher);
    wp_thread_start(&passing->thread, "reader", read_answers, passing);
    return passing;
}

void wp_passing_stop(WpPassing *passing) {
    if (!passing)
        return;
    wp_inbox_close(passing->inbox);
    pthread_join(passing->thread, NULL);
    wp_judge_free(passing->judge);
    wp_fetcher_free(passing->fetcher);
    wp_inbox_free(passing->inbox);
    g_free(passing);
}

gboolean wp_passing_offer(WpPassing *passing, WpPassingAnswer *answer) {
    gboolean accepted = passing && wp_inbox_put(passing->inbox, answer);
    if (!accepted)
        wp_passing_answer_free(answer);
    return accepted;
}
