/* ingest/threads.h: named threads, and waits that a change of the wall clock cannot stretch. */
#pragma once
#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>

/* Aborts if the system gives no thread, as GLib does if it gives no memory. */
void wp_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *data);

/* A thread that waits for work or for time to pass, until it is stopped. */
typedef struct {
    pthread_t id;
    pthread_mutex_t mutex; /* also guards the work that it is given */
    pthread_cond_t changed;
    atomic_bool is_stopping;
} WpTaskThread;

void wp_task_thread_start(WpTaskThread *thread, const char *name, void *(*run)(void *), void *data);
/* Returns once it has ended. */
void wp_task_thread_stop(WpTaskThread *thread);
/* For the thread itself, without the mutex: waits this long, or until `changed` is signalled. FALSE once it
 * is to stop. */
gboolean wp_task_thread_rest(WpTaskThread *thread, gint64 milliseconds);

/* The calling thread, and those that it starts, give way to pages when the cores are busy. */
void wp_thread_give_way(void);

/* What the calling thread has used of a core, in microseconds. */
gint64 wp_thread_cpu_time(void);

void wp_cond_init(pthread_cond_t *cond);
struct timespec wp_deadline_at(gint64 monotonic_microseconds);
struct timespec wp_deadline_in(gint64 milliseconds);
/* FALSE once the deadline has passed. */
gboolean wp_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, const struct timespec *deadline);
