#include "site/study_thread.h"

#include "core/study/studying.h"
#include "ingest/threads.h"
#include "store/study/run.h"

/* Times are in milliseconds. */
#define LOOK_EVERY 50
#define LOOK_WHEN_IDLE 250
/* A site is studied once it has stayed the same for a while, or has kept changing for long. */
#define QUIET_A_PAGE 2
#define LONGEST_QUIET 10000
#define LONGEST_WAIT 60000
/* Studies take one part in this many of the time, and may save up so much. */
#define TIME_SHARE 10
#define MOST_CREDIT 10000
#define RETRY_AFTER 2000
/* A study takes a moment to come back through the log; and a process with other settings may replace it. */
#define REPEAT_AFTER 60000

/* A study that is due. */
typedef struct {
    guint64 imprint;
    gint64 due_since, same_since;
    gint64 not_before; /* while the imprint stays the same */
} Wait;

struct WpStudyThread {
    WpStore *store;
    WpLearner *learner;
    const WpRankSettings *settings;
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t stopped;
    WpStop stop;

    GArray *waits;    /* by site and clearance */
    gint64 rested_at; /* when the time that studies have taken is paid for */
    gboolean is_failing;
};

/* On a busy machine a study waits far longer than it works, and waiting costs nobody anything. */
static gint64 time_worked(void) {
    struct timespec worked;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &worked);
    return (gint64)worked.tv_sec * 1000 + worked.tv_nsec / 1000000;
}

static gint64 now(void) {
    return g_get_monotonic_time() / 1000;
}

/* Brings the wait up to date, and says whether it is over. */
static gboolean is_ripe(Wait *wait, const WpMapSite *site, WpVisibility clearance, gint64 time) {
    guint64 imprint = wp_circle_imprint(site, clearance);
    if (imprint != wait->imprint)
        *wait = (Wait){.imprint = imprint, .due_since = wait->due_since, .same_since = time};
    wait->due_since = wait->due_since ? wait->due_since : time;
    gint64 quiet = MIN((gint64)(site->public_pages + site->member_pages) * QUIET_A_PAGE, LONGEST_QUIET);
    return time >= wait->not_before &&
           (time - wait->same_since > quiet || time - wait->due_since > LONGEST_WAIT);
}

/* The index of the ripe wait that began first, or 0. */
static guint choose(WpStudyThread *student, const WpMap *map, gboolean *any_due) {
    gint64 time = now();
    gint64 unix_time = g_get_real_time() / G_USEC_PER_SEC;
    g_array_set_size(student->waits, map->sites->len * WP_CIRCLES);
    Wait *waits = (Wait *)(void *)student->waits->data;
    guint chosen = 0;
    for (guint i = WP_CIRCLES; i < student->waits->len; i++) {
        const WpMapSite *site = wp_map_site(map, i / WP_CIRCLES);
        if (!site || !wp_study_is_due(site, i % WP_CIRCLES, unix_time)) {
            waits[i].due_since = 0;
            continue;
        }
        *any_due = TRUE;
        if (is_ripe(&waits[i], site, i % WP_CIRCLES, time) &&
            (!chosen || waits[i].due_since < waits[chosen].due_since))
            chosen = i;
    }
    return chosen;
}

static void study(WpStudyThread *student, WpCircle *circle, Wait *wait) {
    gint64 start = now();
    gint64 worked_before = time_worked();
    for (gboolean has_more = TRUE; has_more;) {
        has_more = wp_circle_take_links(circle, wp_learner_lock(student->learner), student->settings);
        wp_learner_unlock(student->learner);
        if (has_more) /* readers pass a waiting writer, so the learner needs a gap */
            g_usleep(1000);
        if (wp_is_stopped(&student->stop))
            return;
    }
    g_autoptr(GError) error = NULL;
    gboolean ok = wp_store_study_circle(student->store, circle, &student->stop, &error);
    if (error && !student->is_failing)
        g_warning("related pages are not being brought up to date: %s", error->message);
    student->is_failing = !ok;
    wait->due_since = 0;
    wait->not_before = now() + (ok ? REPEAT_AFTER : RETRY_AFTER);
    student->rested_at = MAX(student->rested_at, start) + (time_worked() - worked_before) * TIME_SHARE;
}

/* Returns how long to rest. */
static gint64 look(WpStudyThread *student) {
    if (!wp_learner_role(student->learner).is_head)
        return LOOK_WHEN_IDLE;
    gint64 debt = student->rested_at - now() - (gint64)MOST_CREDIT * TIME_SHARE;
    if (debt > 0)
        return debt;
    gboolean any_due = FALSE;
    const WpMap *map = wp_learner_lock(student->learner);
    guint chosen = choose(student, map, &any_due);
    g_autoptr(WpCircle) circle = chosen ? wp_circle_new(map, chosen / WP_CIRCLES, chosen % WP_CIRCLES) : NULL;
    wp_learner_unlock(student->learner);
    if (!circle)
        return any_due ? LOOK_EVERY : LOOK_WHEN_IDLE;
    study(student, circle, &g_array_index(student->waits, Wait, chosen));
    return 0;
}

static void *run(void *data) {
    WpStudyThread *student = data;
    wp_thread_give_way();
    while (!wp_is_stopped(&student->stop)) {
        struct timespec until = wp_deadline_in(look(student));
        pthread_mutex_lock(&student->mutex);
        while (!wp_is_stopped(&student->stop) && wp_wait_until(&student->stopped, &student->mutex, &until))
            continue;
        pthread_mutex_unlock(&student->mutex);
    }
    return NULL;
}

WpStudyThread *wp_study_thread_start(WpStore *store, WpLearner *learner, const WpRankSettings *settings) {
    WpStudyThread *student = g_new0(WpStudyThread, 1);
    student->store = store;
    student->learner = learner;
    student->settings = settings;
    student->waits = g_array_new(FALSE, TRUE, sizeof(Wait));
    pthread_mutex_init(&student->mutex, NULL);
    wp_cond_init(&student->stopped);
    wp_thread_start(&student->thread, "student", run, student);
    return student;
}

void wp_study_thread_stop(WpStudyThread *student) {
    pthread_mutex_lock(&student->mutex);
    student->stop = TRUE;
    pthread_cond_broadcast(&student->stopped);
    pthread_mutex_unlock(&student->mutex);
    pthread_join(student->thread, NULL);
    pthread_cond_destroy(&student->stopped);
    pthread_mutex_destroy(&student->mutex);
    g_array_unref(student->waits);
    g_free(student);
}

guint wp_count_unstudied(WpLearner *learner) {
    const WpMap *map = wp_learner_lock(learner);
    guint sites = 0;
    for (WpSiteId id = 1; id < map->sites->len; id++) {
        const WpMapSite *site = wp_map_site(map, id);
        sites += site && (wp_study_is_outdated(site, WP_VISIBILITY_PUBLIC) ||
                          wp_study_is_outdated(site, WP_VISIBILITY_MEMBERS));
    }
    wp_learner_unlock(learner);
    return sites;
}
