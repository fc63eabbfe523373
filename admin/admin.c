#include "admin/admin.h"

#include <fcntl.h>
#include <inttypes.h>

#include "admin/access/guard.h"
#include "admin/access/sign_in.h"
#include "admin/calls.h"
#include "admin/files.h"
#include "admin/health/metrics.h"
#include "proxy/http/reply.h"
#include "proxy/reload/intake.h"
#include "site/study_thread.h"

#define MOST_CONNECTIONS 128U
#define IDLE_SECONDS 10U
#define MOST_BODY_KIB 64
#define API_FOLDER "/api/"
#define FILES_FOLDER "/dashboard/"

/* What answers under one set of settings. */
typedef struct {
    const WpProxy *proxy;
    WpAnalyst *analyst;
    WpJobs *jobs;
    guint callers;
} Desk;

struct WpAdmin {
    WpSignIns *sign_ins;
    struct MHD_Daemon *daemon;

    pthread_mutex_t mutex; /* guards `desk`, and each desk's callers */
    pthread_cond_t desk_is_free;
    Desk *desk;
};

typedef struct {
    char *query;
    GString *body; /* NULL until the request is let in */
} Request;

/* Pages are served whatever ails the store, so the status stays 200 and the body tells. */
static WpAdminReply liveness(const WpProxy *proxy) {
    WpLearnerHealth learner = wp_intake_health(proxy->intake);
    GString *text = g_string_new("ok\n");
    g_string_append_printf(text,
                           "store: %s\nstored: %" PRIu64 "\ndropped: %" PRIu64 "\nrounds: %" PRIu64 "\n",
                           learner.store_is_failing     ? "failing"
                           : learner.store_is_displaced ? "displaced"
                                                        : "working",
                           learner.stored, learner.dropped, learner.rounds);
    g_string_append_printf(text, "rescues: %u\n", learner.rescues);
    g_string_append_printf(text, "replicas: %u\n", wp_learner_role(proxy->learner).replicas);
    g_string_append_printf(text, "unstudied: %u\n", wp_count_unstudied(proxy->learner));
    return (WpAdminReply){200, wp_reply_new("text/plain; charset=utf-8", WP_NO_STORE, text)};
}

static WpAdminReply with_header(WpAdminReply reply, const char *name, const char *value) {
    wp_reply_add_header(reply.response, name, value);
    return reply;
}

static WpAdminReply too_large(void) {
    return wp_calls_failure(413, "the body is larger than " G_STRINGIFY(MOST_BODY_KIB) " KiB; send less");
}

/* Status 0 lets the request in. Another site's request is refused first, so it uses up no sign-ins. */
static WpAdminReply refusal(WpAdmin *admin, const Desk *desk, struct MHD_Connection *connection,
                            const char *method, const char *path) {
    WpFault fault = wp_guard_check(desk->proxy->settings, connection, method, path);
    if (fault.status)
        return wp_calls_failure(fault.status, fault.cause);
    WpSignIn sign_in = wp_sign_in(admin->sign_ins, connection);
    if (sign_in == WP_SIGN_IN_BARRED)
        return with_header(wp_calls_failure(429, "too many sign-ins have failed; wait a few seconds"),
                           "Retry-After", G_STRINGIFY(WP_SIGN_IN_RETRY_SECONDS));
    if (sign_in == WP_SIGN_IN_WANTED)
        return with_header(wp_calls_failure(401, "sign in as user " WP_ADMIN_USER
                                                 "; if the password is lost, run: wornpath password"),
                           "WWW-Authenticate", "Basic realm=\"wornpath\", charset=\"UTF-8\"");
    const char *length = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Content-Length");
    return length && g_ascii_strtoull(length, NULL, 10) > (guint64)MOST_BODY_KIB * 1024 ? too_large()
                                                                                        : (WpAdminReply){0};
}

/* A relative address would keep the password in it, and browsers let no script fetch from such a page. */
static WpAdminReply lead_to_dashboard(struct MHD_Connection *connection) {
    const char *host = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
    g_autofree char *location = host ? g_strconcat("//", host, "/", NULL) : g_strdup("/");
    return with_header((WpAdminReply){303, wp_reply_line("You are signed in.")}, "Location", location);
}

static WpAdminReply answer(const Desk *desk, struct MHD_Connection *connection, const char *method,
                           const char *path, const Request *request) {
    if (g_str_has_prefix(path, API_FOLDER))
        return wp_calls_answer(
            desk->analyst, desk->jobs, desk->proxy,
            &(WpHttpCall){method, path + strlen(API_FOLDER), request->query, request->body});
    if (!g_str_equal(method, "GET"))
        return with_header(wp_calls_failure(405, "this address can only be read"), "Allow", "GET, HEAD");
    if (g_str_equal(path, "/metrics"))
        return (WpAdminReply){200, wp_reply_new(WP_METRICS_TYPE, WP_NO_STORE, wp_metrics_text(desk->proxy))};
    if (g_str_equal(path, WP_SIGN_IN_PATH))
        return lead_to_dashboard(connection);
    WpReply *file = NULL;
    if (g_str_equal(path, "/")) {
        wp_analyst_prepare(desk->analyst);
        file = wp_dashboard_file("index.html");
    } else if (g_str_has_prefix(path, FILES_FOLDER)) {
        file = wp_dashboard_file(path + strlen(FILES_FOLDER));
    }
    return file ? (WpAdminReply){200, file}
                : wp_calls_failure(404, "the admin address has /, /api/, /metrics and /healthz");
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, WpAdminReply reply) {
    wp_guard_protect(reply.response);
    return wp_reply_send(connection, reply.status, reply.response);
}

/* A reply in the first call closes the connection, and leaves the body unread. */
static enum MHD_Result serve(WpAdmin *admin, const Desk *desk, struct MHD_Connection *connection,
                             const char *method, const char *path, const char *body, size_t *body_length,
                             Request *request) {
    if (g_str_equal(path, "/healthz"))
        return send_reply(connection, liveness(desk->proxy));
    if (!request->body) {
        WpAdminReply refused = refusal(admin, desk, connection, method, path);
        if (refused.status)
            return send_reply(connection, refused);
        request->body = g_string_new("");
        return MHD_YES;
    }
    gboolean is_too_large = request->body->len > (gsize)MOST_BODY_KIB * 1024;
    if (*body_length == 0)
        return send_reply(connection,
                          is_too_large ? too_large() : answer(desk, connection, method, path, request));
    if (!is_too_large) /* libmicrohttpd takes no reply in the middle of a chunked body */
        g_string_append_len(request->body, body, (gssize)*body_length);
    *body_length = 0;
    return MHD_YES;
}

static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path,
                                  const char *method, G_GNUC_UNUSED const char *version, const char *body,
                                  size_t *body_length, void **context) {
    WpAdmin *admin = data;
    pthread_mutex_lock(&admin->mutex);
    Desk *desk = admin->desk;
    desk->callers++;
    pthread_mutex_unlock(&admin->mutex);
    enum MHD_Result result = serve(admin, desk, connection, g_str_equal(method, "HEAD") ? "GET" : method,
                                   path, body, body_length, *context);
    pthread_mutex_lock(&admin->mutex);
    if (--desk->callers == 0)
        pthread_cond_signal(&admin->desk_is_free);
    pthread_mutex_unlock(&admin->mutex);
    return result;
}

static void *begin_request(G_GNUC_UNUSED void *data, const char *target,
                           G_GNUC_UNUSED struct MHD_Connection *connection) {
    Request *request = g_new0(Request, 1);
    const char *mark = target ? strchr(target, '?') : NULL;
    request->query = g_strdup(mark ? mark + 1 : "");
    return request;
}

static void end_request(G_GNUC_UNUSED void *data, G_GNUC_UNUSED struct MHD_Connection *connection,
                        void **context, G_GNUC_UNUSED enum MHD_RequestTerminationCode how) {
    g_autofree Request *request = g_steal_pointer(context);
    if (request && request->body)
        g_string_free(request->body, TRUE);
    if (request)
        g_free(request->query);
}

static Desk *desk_new(const WpProxy *proxy) {
    return g_memdup2(&(Desk){proxy, wp_analyst_start(proxy), wp_jobs_new(proxy), 0}, sizeof(Desk));
}

static void desk_free(Desk *desk) {
    wp_jobs_free(desk->jobs);
    wp_analyst_stop(desk->analyst);
    g_free(desk);
}

static struct MHD_Daemon *start_daemon(WpAdmin *admin, const WpListener *listener) {
    return MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, NULL, NULL, on_request,
        admin, MHD_OPTION_LISTEN_SOCKET, fcntl(listener->fd, F_DUPFD_CLOEXEC, 0), MHD_OPTION_CONNECTION_LIMIT,
        MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_URI_LOG_CALLBACK,
        begin_request, NULL, MHD_OPTION_NOTIFY_COMPLETED, end_request, NULL, MHD_OPTION_END);
}

WpAdmin *wp_admin_start(const WpProxy *proxy, WpPassword *password) {
    WpAdmin *admin = g_new0(WpAdmin, 1);
    admin->sign_ins = wp_sign_ins_new(password);
    pthread_mutex_init(&admin->mutex, NULL);
    pthread_cond_init(&admin->desk_is_free, NULL);
    admin->desk = desk_new(proxy);
    admin->daemon = start_daemon(admin, &proxy->admin);
    if (!admin->daemon)
        g_clear_pointer(&admin, wp_admin_stop);
    return admin;
}

gboolean wp_admin_switch(WpAdmin *admin, const WpProxy *proxy) {
    Desk *old = admin->desk;
    Desk *fresh = desk_new(proxy);
    gboolean has_moved = !wp_listener_is_same(&old->proxy->admin, &proxy->admin);
    pthread_mutex_lock(&admin->mutex);
    admin->desk = fresh;
    while (old->callers > 0)
        pthread_cond_wait(&admin->desk_is_free, &admin->mutex);
    pthread_mutex_unlock(&admin->mutex);
    desk_free(old);
    struct MHD_Daemon *moved = has_moved ? start_daemon(admin, &proxy->admin) : NULL;
    if (moved) {
        MHD_stop_daemon(admin->daemon);
        admin->daemon = moved;
    }
    return moved || !has_moved;
}

void wp_admin_stop(WpAdmin *admin) {
    wp_analyst_refuse_calls(admin->desk->analyst);
    g_clear_pointer(&admin->daemon, MHD_stop_daemon);
    desk_free(admin->desk);
    pthread_cond_destroy(&admin->desk_is_free);
    pthread_mutex_destroy(&admin->mutex);
    wp_sign_ins_free(admin->sign_ins);
    g_free(admin);
}
