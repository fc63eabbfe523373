#include "proxy/admin/admin.h"

#include <fcntl.h>
#include <inttypes.h>

#include "proxy/http/reply.h"
#include "store/study/student.h"

#define MOST_CONNECTIONS 128U
#define IDLE_SECONDS 10U

/* Pages are served whatever ails the store, so the status stays 200 and the body tells. */
static struct MHD_Response *health(const WpProxy *proxy) {
    WpLearnerHealth learner = wp_learner_health(proxy->learner);
    GString *text = g_string_new("ok\n");
    g_string_append_printf(
        text, "store: %s\nstored: %" PRIu64 "\ndropped: %" PRIu64 "\nrounds: %" PRIu64 "\n",
        learner.store_is_failing ? "failing" : "working", learner.stored, learner.dropped, learner.rounds);
    g_string_append_printf(text, "unstudied: %u\n", wp_count_unstudied(proxy->learner));
    return wp_reply_new("text/plain; charset=utf-8", WP_NO_STORE, text);
}

static enum MHD_Result on_request(void *proxy, struct MHD_Connection *connection, const char *path,
                                  G_GNUC_UNUSED const char *method, G_GNUC_UNUSED const char *version,
                                  G_GNUC_UNUSED const char *body, G_GNUC_UNUSED size_t *body_length,
                                  G_GNUC_UNUSED void **context) {
    if (g_str_equal(path, "/healthz"))
        return wp_reply_send(connection, 200, health(proxy));
    return wp_reply_send(connection, 404, wp_reply_line("wornpath: the admin address has /healthz"));
}

struct MHD_Daemon *wp_admin_start(const WpProxy *proxy) {
    return MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, on_request,
                            (void *)proxy, MHD_OPTION_LISTEN_SOCKET,
                            fcntl(proxy->admin.fd, F_DUPFD_CLOEXEC, 0), MHD_OPTION_CONNECTION_LIMIT,
                            MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
}
