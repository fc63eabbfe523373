/* proxy/loop/events.h: one thread's epoll set, with a mailbox for other threads.
 * Threads: wp_events_post is for any; the rest is for the thread that waits. */
#pragma once
#include <glib.h>
#include <sys/epoll.h>

typedef struct WpEvents WpEvents;
typedef void (*WpOnReady)(int fd, guint32 ready, void *data);

WpEvents *wp_events_new(GError **error);
/* Delivers the mail that is left. */
void wp_events_free(WpEvents *events);

/* Starts or changes a watch. End it before closing the descriptor: nothing is then reported of it. */
void wp_events_watch(WpEvents *events, int fd, guint32 wanted, WpOnReady on_ready, void *data);
void wp_events_unwatch(WpEvents *events, int fd);

void wp_events_post(WpEvents *events, void (*deliver)(void *data), void *data);

/* Waits at most this long, then reports what is ready and delivers the mail. */
void wp_events_dispatch(WpEvents *events, int milliseconds);

/* Monotonic milliseconds, as of the last wait. */
gint64 wp_events_now(const WpEvents *events);
