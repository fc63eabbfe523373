#include "proxy/http/poller.h"

#include <errno.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/error.h"

#define EVENTS_A_WAIT 256

typedef struct {
    WpOnReady on_ready;
    void *data;
    guint32 wanted;
    guint32 generation; /* tells this watch from an ended one whose descriptor had the same number */
} Watch;

typedef struct {
    void (*deliver)(void *data);
    void *data;
} Letter;

struct WpPoller {
    int epoll, doorbell;
    GArray *watches; /* by descriptor */
    gint64 now;
    pthread_mutex_t mutex;
    GArray *mail;
};

static void deliver_mail(G_GNUC_UNUSED int fd, G_GNUC_UNUSED guint32 ready, void *data) {
    WpPoller *events = data;
    eventfd_t rings;
    eventfd_read(events->doorbell, &rings);
    pthread_mutex_lock(&events->mutex);
    g_autoptr(GArray) mail = events->mail;
    events->mail = g_array_new(FALSE, FALSE, sizeof(Letter));
    pthread_mutex_unlock(&events->mutex);
    for (guint i = 0; i < mail->len; i++)
        g_array_index(mail, Letter, i).deliver(g_array_index(mail, Letter, i).data);
}

WpPoller *wp_poller_new(GError **error) {
    int epoll = epoll_create1(EPOLL_CLOEXEC);
    int doorbell = epoll >= 0 ? eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) : -1;
    if (doorbell < 0) {
        g_set_error(error, WP_ERROR, WP_ERROR_FAILED,
                    "cannot make an event loop: %s; raise the limit on open files, or lower server.threads",
                    g_strerror(errno));
        if (epoll >= 0)
            close(epoll);
        return NULL;
    }
    WpPoller *events = g_new0(WpPoller, 1);
    events->epoll = epoll;
    events->doorbell = doorbell;
    events->watches = g_array_new(FALSE, TRUE, sizeof(Watch));
    events->mail = g_array_new(FALSE, FALSE, sizeof(Letter));
    events->now = g_get_monotonic_time() / 1000;
    pthread_mutex_init(&events->mutex, NULL);
    wp_poller_watch(events, doorbell, EPOLLIN, deliver_mail, events);
    return events;
}

void wp_poller_free(WpPoller *events) {
    deliver_mail(events->doorbell, EPOLLIN, events);
    close(events->doorbell);
    close(events->epoll);
    g_array_unref(events->watches);
    g_array_unref(events->mail);
    pthread_mutex_destroy(&events->mutex);
    g_free(events);
}

void wp_poller_watch(WpPoller *events, int fd, guint32 wanted, WpOnReady on_ready, void *data) {
    if ((guint)fd >= events->watches->len)
        g_array_set_size(events->watches, (guint)fd + 1);
    Watch *watch = &g_array_index(events->watches, Watch, fd);
    struct epoll_event event = {.events = wanted, .data.u64 = (guint64)watch->generation << 32 | (guint32)fd};
    /* If the kernel has no room for the watch, its owner's deadline ends the wait. */
    if (!watch->on_ready || watch->wanted != wanted)
        epoll_ctl(events->epoll, watch->on_ready ? EPOLL_CTL_MOD : EPOLL_CTL_ADD, fd, &event);
    *watch = (Watch){on_ready, data, wanted, watch->generation};
}

void wp_poller_unwatch(WpPoller *events, int fd) {
    Watch *watch = (guint)fd < events->watches->len ? &g_array_index(events->watches, Watch, fd) : NULL;
    if (!watch || !watch->on_ready)
        return;
    epoll_ctl(events->epoll, EPOLL_CTL_DEL, fd, NULL);
    *watch = (Watch){.generation = watch->generation + 1};
}

void wp_poller_post(WpPoller *events, void (*deliver)(void *data), void *data) {
    Letter letter = {deliver, data};
    pthread_mutex_lock(&events->mutex);
    g_array_append_val(events->mail, letter);
    pthread_mutex_unlock(&events->mutex);
    eventfd_write(events->doorbell, 1);
}

void wp_poller_dispatch(WpPoller *events, int milliseconds) {
    struct epoll_event ready[EVENTS_A_WAIT];
    int count = epoll_wait(events->epoll, ready, EVENTS_A_WAIT, milliseconds);
    events->now = g_get_monotonic_time() / 1000;
    for (int i = 0; i < count; i++) {
        int fd = (int)(guint32)ready[i].data.u64;
        Watch watch = g_array_index(events->watches, Watch, fd);
        if (watch.on_ready && watch.generation == ready[i].data.u64 >> 32)
            watch.on_ready(fd, ready[i].events, watch.data);
    }
}

gint64 wp_poller_now(const WpPoller *events) {
    return events->now;
}
