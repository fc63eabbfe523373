#include "ingest/threads.h"

#include <sys/resource.h>
#include <unistd.h>

#define LOW_PRIORITY 10

void wp_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *data) {
    int failure = pthread_create(thread, NULL, run, data);
    if (failure)
        g_error("cannot start the %s thread: %s; raise this user's limit on processes", name,
                g_strerror(failure));
    pthread_setname_np(*thread, name);
}

void wp_thread_give_way(void) {
    /* Linux keeps a priority for each thread. One that is lower already stays. */
    if (getpriority(PRIO_PROCESS, (id_t)gettid()) < LOW_PRIORITY)
        setpriority(PRIO_PROCESS, (id_t)gettid(), LOW_PRIORITY);
}

gint64 wp_thread_cpu_time(void) {
    struct timespec time = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

void wp_cond_init(pthread_cond_t *cond) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(cond, &attributes);
    pthread_condattr_destroy(&attributes);
}

struct timespec wp_deadline_at(gint64 monotonic_microseconds) {
    return (struct timespec){.tv_sec = monotonic_microseconds / G_USEC_PER_SEC,
                             .tv_nsec = monotonic_microseconds % G_USEC_PER_SEC * 1000};
}

struct timespec wp_deadline_in(gint64 milliseconds) {
    return wp_deadline_at(g_get_monotonic_time() + milliseconds * 1000);
}

gboolean wp_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, const struct timespec *deadline) {
    return pthread_cond_timedwait(cond, mutex, deadline) == 0;
}

void wp_task_thread_start(WpTaskThread *thread, const char *name, void *(*run)(void *), void *data) {
    pthread_mutex_init(&thread->mutex, NULL);
    wp_cond_init(&thread->changed);
    wp_thread_start(&thread->id, name, run, data);
}

void wp_task_thread_stop(WpTaskThread *thread) {
    pthread_mutex_lock(&thread->mutex);
    thread->is_stopping = TRUE;
    pthread_cond_signal(&thread->changed);
    pthread_mutex_unlock(&thread->mutex);
    pthread_join(thread->id, NULL);
    pthread_cond_destroy(&thread->changed);
    pthread_mutex_destroy(&thread->mutex);
}

gboolean wp_task_thread_rest(WpTaskThread *thread, gint64 milliseconds) {
    struct timespec until = wp_deadline_in(milliseconds);
    pthread_mutex_lock(&thread->mutex);
    if (!thread->is_stopping)
        wp_wait_until(&thread->changed, &thread->mutex, &until);
    pthread_mutex_unlock(&thread->mutex);
    return !thread->is_stopping;
}
