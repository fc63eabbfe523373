/* proxy/http/poller.h: one thread's epoll set, with a mailbox for other threads.
 * Threads: wp_poller_post is for any; the rest is for the thread that waits. */
#pragma once
#include <glib.h>
#include <sys/epoll.h>

typedef struct WpPoller WpPoller;
typedef void (*WpOnReady)(int fd, guint32 ready, void *data);

WpPoller *wp_poller_new(GError **error);
/* Delivers the mail that is left. */
void wp_poller_free(WpPoller *poller);

/* Starts or changes a watch. End it before closing the descriptor: nothing is then reported of it. */
void wp_poller_watch(WpPoller *poller, int fd, guint32 wanted, WpOnReady on_ready, void *data);
void wp_poller_unwatch(WpPoller *poller, int fd);

void wp_poller_post(WpPoller *poller, void (*deliver)(void *data), void *data);

/* Waits at most this long, then reports what is ready and delivers the mail. */
void wp_poller_dispatch(WpPoller *poller, int milliseconds);

/* Monotonic milliseconds, as of the last wait. */
gint64 wp_poller_now(const WpPoller *poller);
