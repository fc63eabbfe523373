#include "ingest/passing/inbox.h"

#include "ingest/threads.h"

struct WpInbox {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    GQueue answers;
    gsize body_bytes;
    gint64 closed_at; /* monotonic; 0 while open */
};

WpInbox *wp_inbox_new(void) {
    WpInbox *inbox = g_new0(WpInbox, 1);
    pthread_mutex_init(&inbox->lock, NULL);
    wp_cond_init(&inbox->changed);
    return inbox;
}

void wp_inbox_free(WpInbox *inbox) {
    while (inbox->answers.length > 0)
        wp_relayed_free(g_queue_pop_head(&inbox->answers));
    pthread_cond_destroy(&inbox->changed);
    pthread_mutex_destroy(&inbox->lock);
    g_free(inbox);
}

static gsize body_size(const WpRelayed *answer) {
    return answer && answer->body ? answer->body->len : 0;
}

static gboolean has_room(const WpInbox *inbox, const WpRelayed *answer) {
    if (answer->withheld) /* its page stays hidden until this is judged */
        return TRUE;
    if (!answer->body)
        return inbox->answers.length < WP_INBOX_MAX_ANSWERS;
    return inbox->answers.length < WP_INBOX_MAX_BODIES &&
           (inbox->body_bytes == 0 || inbox->body_bytes + body_size(answer) <= WP_INBOX_MAX_BODY_BYTES);
}

gboolean wp_inbox_put(WpInbox *inbox, WpRelayed *answer) {
    pthread_mutex_lock(&inbox->lock);
    gboolean accepted = !inbox->closed_at && has_room(inbox, answer);
    if (accepted) {
        inbox->body_bytes += body_size(answer);
        g_queue_push_tail(&inbox->answers, answer);
        pthread_cond_signal(&inbox->changed);
    }
    pthread_mutex_unlock(&inbox->lock);
    return accepted;
}

WpRelayed *wp_inbox_take(WpInbox *inbox) {
    pthread_mutex_lock(&inbox->lock);
    while (!inbox->closed_at && inbox->answers.length == 0)
        pthread_cond_wait(&inbox->changed, &inbox->lock);
    WpRelayed *answer = g_queue_pop_head(&inbox->answers);
    inbox->body_bytes -= body_size(answer);
    pthread_mutex_unlock(&inbox->lock);
    return answer;
}

void wp_inbox_pause(WpInbox *inbox, gint64 microseconds) {
    gint64 end = g_get_monotonic_time() + microseconds;
    struct timespec deadline = {.tv_sec = end / G_USEC_PER_SEC, .tv_nsec = end % G_USEC_PER_SEC * 1000};
    pthread_mutex_lock(&inbox->lock);
    while (!inbox->closed_at && pthread_cond_timedwait(&inbox->changed, &inbox->lock, &deadline) == 0)
        continue;
    pthread_mutex_unlock(&inbox->lock);
}

void wp_inbox_close(WpInbox *inbox) {
    pthread_mutex_lock(&inbox->lock);
    inbox->closed_at = g_get_monotonic_time();
    pthread_cond_signal(&inbox->changed);
    pthread_mutex_unlock(&inbox->lock);
}

gint64 wp_inbox_closed_for(WpInbox *inbox) {
    pthread_mutex_lock(&inbox->lock);
    gint64 closed_at = inbox->closed_at;
    pthread_mutex_unlock(&inbox->lock);
    return closed_at ? g_get_monotonic_time() - closed_at : 0;
}
