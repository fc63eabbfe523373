#include "ingest/inspector.h"

#include <pthread.h>
#include <stdatomic.h>

#include "core/error.h"
#include "ingest/passing/inbox.h"
#include "ingest/passing/judge.h"
#include "ingest/passing/screen.h"
#include "ingest/threads.h"

#define ROBOTS_TIMEOUT_SECONDS 5
#define ROBOTS_GRACE_AT_STOP G_TIME_SPAN_SECOND
#define RETRY_PAUSE G_TIME_SPAN_SECOND
/* Each thread may use one part in this many of a core, and save up for a burst. */
#define CPU_SHARE_DIVISOR 10
#define CPU_BURST G_TIME_SPAN_SECOND

/* An answer passes two threads, so that a page can be hidden while the second waits for the store. */
struct WpInspector {
    const WpInspectorPlan *plan;
    WpInbox *unscreened, *unjudged;
    pthread_t screening, judging;
    WpScreen *screen;
    WpFetcher *fetcher;
    WpJudge *judge;
    gint64 last_failure;
    atomic_bool has_told_of_outsider;

    pthread_mutex_t lock; /* held while an answer is judged; guards the next */
    GHashTable *dropped;  /* host to the monotonic time (gint64 *) of its dropping */
};

typedef struct {
    gint64 used;       /* the thread's CPU time at the last look */
    gint64 paid_until; /* when that will have been earned */
} Share;

void wp_relayed_free(WpRelayed *answer) {
    if (!answer)
        return;
    g_free(answer->url);
    g_free(answer->content_type);
    g_free(answer->robots_tag);
    g_free(answer->referrer_policy);
    g_free(answer->location);
    g_clear_pointer(&answer->body, g_byte_array_unref);
    wp_copy_free(answer->page.copy);
    g_free(answer);
}

static void keep_to_share(Share *share, WpInbox *inbox) {
    struct timespec time = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    gint64 used = time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
    gint64 now = g_get_monotonic_time();
    share->paid_until = MAX(share->paid_until, now - CPU_BURST * CPU_SHARE_DIVISOR) +
                        (used - share->used) * CPU_SHARE_DIVISOR;
    share->used = used;
    if (share->paid_until > now)
        wp_inbox_pause(inbox, share->paid_until - now);
}

static void *screen_answers(void *data) {
    WpInspector *passing = data;
    wp_thread_give_way();
    Share share = {0};
    for (WpRelayed *answer = NULL; (answer = wp_inbox_take(passing->unscreened));) {
        if (!wp_screen_answer(passing->screen, answer) || !wp_inbox_put(passing->unjudged, answer))
            wp_relayed_free(answer);
        keep_to_share(&share, passing->unscreened);
    }
    return NULL;
}

/* A failing store still serves some answers, so only a quiet hour ends an episode. */
static void note_failure(WpInspector *passing, const GError *error) {
    gint64 now = g_get_monotonic_time();
    if (!passing->last_failure || now - passing->last_failure > G_TIME_SPAN_HOUR)
        g_warning("passing pages are not being stored: %s", error->message);
    passing->last_failure = now;
}

static gboolean is_dropped_with(void *host, void *time, void *data) {
    const WpRelayed *answer = data;
    return answer->url && answer->offered_at <= *(const gint64 *)time && wp_url_has_host(answer->url, host);
}

static gboolean judge_once(WpInspector *passing, WpRelayed *answer, GError **error) {
    pthread_mutex_lock(&passing->lock);
    gboolean done = (!answer->withheld && g_hash_table_find(passing->dropped, is_dropped_with, answer)) ||
                    wp_judge_answer(passing->judge, answer, error);
    pthread_mutex_unlock(&passing->lock);
    return done;
}

/* Waits out the store's trouble, since this may be the only sign that a page has turned private. But in
 * forward mode, a late copy could show a page again. */
static gboolean judge_patiently(WpInspector *passing, WpRelayed *answer) {
    gboolean may_be_late = passing->plan->site || answer->withheld;
    do {
        g_autoptr(GError) error = NULL;
        if (judge_once(passing, answer, &error))
            return TRUE;
        note_failure(passing, error);
        if (!may_be_late || !g_error_matches(error, WP_ERROR, WP_ERROR_STORE_TROUBLE))
            return FALSE;
        wp_inbox_pause(passing->unjudged, RETRY_PAUSE);
    } while (wp_inbox_closed_for(passing->unjudged) == 0);
    return FALSE;
}

static void *judge_answers(void *data) {
    WpInspector *passing = data;
    wp_thread_give_way();
    Share share = {0};
    for (WpRelayed *answer = NULL; (answer = wp_inbox_take(passing->unjudged));) {
        gboolean done = judge_patiently(passing, answer);
        if (done)
            wp_learner_release(passing->plan->learner, answer->withheld);
        wp_relayed_free(answer);
        if (!done && wp_inbox_closed_for(passing->unjudged) > 0)
            break; /* each of the rest would wait for the same lock */
        keep_to_share(&share, passing->unjudged);
    }
    return NULL;
}

static gboolean keep_waiting(void *inbox) {
    return wp_inbox_closed_for(inbox) < ROBOTS_GRACE_AT_STOP;
}

WpInspector *wp_inspector_start(const WpInspectorPlan *plan, WpStore *store) {
    WpInspector *passing = g_new0(WpInspector, 1);
    passing->plan = plan;
    passing->unscreened = wp_inbox_new();
    passing->unjudged = wp_inbox_new();
    pthread_mutex_init(&passing->lock, NULL);
    passing->dropped = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    WpFetchPlan fetching = plan->fetching;
    fetching.timeout = ROBOTS_TIMEOUT_SECONDS;
    fetching.keep_waiting = keep_waiting;
    fetching.waiting_data = passing->unjudged;
    passing->fetcher = wp_fetcher_new(&fetching);
    passing->screen = wp_screen_new(plan);
    passing->judge = wp_judge_new(plan, store, passing->fetcher);
    wp_thread_start(&passing->screening, "screen", screen_answers, passing);
    wp_thread_start(&passing->judging, "judge", judge_answers, passing);
    return passing;
}

void wp_inspector_stop(WpInspector *passing) {
    if (!passing)
        return;
    wp_inbox_close(passing->unscreened);
    pthread_join(passing->screening, NULL);
    wp_inbox_close(passing->unjudged);
    pthread_join(passing->judging, NULL);
    wp_judge_free(passing->judge);
    wp_screen_free(passing->screen);
    wp_fetcher_free(passing->fetcher);
    wp_inbox_free(passing->unscreened);
    wp_inbox_free(passing->unjudged);
    g_hash_table_unref(passing->dropped);
    pthread_mutex_destroy(&passing->lock);
    g_free(passing);
}

gboolean wp_inspector_offer(WpInspector *passing, WpRelayed *answer) {
    answer->offered_at = g_get_monotonic_time();
    gboolean accepted = passing && wp_inbox_put(passing->unscreened, answer);
    if (!accepted)
        wp_relayed_free(answer);
    return accepted;
}

void wp_inspector_note_outsider(WpInspector *passing) {
    if (!passing || passing->has_told_of_outsider)
        return;
    WpRelayed *news = g_new0(WpRelayed, 1);
    if (wp_inbox_put(passing->unjudged, news))
        passing->has_told_of_outsider = TRUE;
    else
        wp_relayed_free(news);
}

void wp_inspector_note_view(WpInspector *passing, const WpUrl *page, const WpUrl *referrer) {
    if (passing && passing->plan->forward_crawler)
        wp_forward_crawler_note_view(passing->plan->forward_crawler, page, referrer);
}

void wp_inspector_drop_host(WpInspector *passing, const char *host) {
    gint64 now = g_get_monotonic_time();
    pthread_mutex_lock(&passing->lock);
    g_hash_table_replace(passing->dropped, g_strdup(host), g_memdup2(&now, sizeof now));
    pthread_mutex_unlock(&passing->lock);
    if (passing->plan->forward_crawler)
        wp_forward_crawler_drop_host(passing->plan->forward_crawler, host);
}
