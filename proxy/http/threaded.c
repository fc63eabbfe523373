#include "proxy/http/threaded.h"

#include <fcntl.h>
#include <microhttpd.h>

struct WpThreaded {
    WpThreadedPlan plan;
    struct MHD_Daemon *daemon;
};

typedef struct {
    WpPlainRequest request;
    GString *body; /* NULL until the request is let in */
    char query[];
} Exchange;

/* Only this callback is given the query as it was sent. */
static void *begin_exchange(G_GNUC_UNUSED void *data, const char *target,
                            G_GNUC_UNUSED struct MHD_Connection *connection) {
    const char *mark = target ? strchr(target, '?') : NULL;
    const char *query = mark ? mark + 1 : "";
    Exchange *exchange = g_malloc0(sizeof *exchange + strlen(query) + 1);
    exchange->request.query = memcpy(exchange->query, query, strlen(query) + 1);
    return exchange;
}

static void end_exchange(G_GNUC_UNUSED void *data, G_GNUC_UNUSED struct MHD_Connection *connection,
                         void **context, G_GNUC_UNUSED enum MHD_RequestTerminationCode how) {
    g_autofree Exchange *exchange = g_steal_pointer(context);
    if (!exchange)
        return;
    wp_headers_clear(&exchange->request.headers);
    if (exchange->body)
        g_string_free(exchange->body, TRUE);
}

static enum MHD_Result add_header(void *headers, G_GNUC_UNUSED enum MHD_ValueKind kind, const char *name,
                                  const char *value) {
    wp_headers_add(headers, name, value ? value : "");
    return MHD_YES;
}

static enum MHD_Result send_response(struct MHD_Connection *connection, WpPlainResponse response) {
    enum MHD_Result result = MHD_queue_response(connection, response.status, response.reply);
    wp_reply_free(response.reply);
    return result;
}

/* It is called for the headers, for each piece of the body, and once more at the end. */
static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path,
                                  const char *method, G_GNUC_UNUSED const char *version, const char *piece,
                                  size_t *piece_length, void **context) {
    const WpThreadedPlan *plan = data;
    Exchange *exchange = *context;
    WpPlainRequest *request = &exchange->request;
    if (!exchange->body) {
        request->method = g_str_equal(method, "HEAD") ? "GET" : method;
        request->path = path;
        request->peer = wp_address_from_socket(
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr);
        MHD_get_connection_values(connection, MHD_HEADER_KIND, add_header, &request->headers);
        WpPlainResponse early = plan->admit(plan->data, request);
        if (early.status)
            return send_response(connection, early);
        exchange->body = g_string_new("");
        return MHD_YES;
    }
    gboolean fits = exchange->body->len <= plan->most_body_bytes;
    if (*piece_length == 0) {
        request->body = fits ? exchange->body : NULL;
        return send_response(connection, plan->respond(plan->data, request));
    }
    if (fits) /* else it is read and dropped: libmicrohttpd takes no reply in the middle of a body */
        g_string_append_len(exchange->body, piece, (gssize)*piece_length);
    *piece_length = 0;
    return MHD_YES;
}

WpThreaded *wp_threaded_start(const WpListener *listener, const WpThreadedPlan *plan) {
    int fd = fcntl(listener->fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0) /* libmicrohttpd would open a port of its own, on every address */
        return NULL;
    g_autofree WpThreaded *server = g_new0(WpThreaded, 1);
    server->plan = *plan;
    server->daemon = MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, NULL, NULL, on_request,
        &server->plan, MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT, plan->most_connections,
        MHD_OPTION_CONNECTION_TIMEOUT, plan->idle_seconds, MHD_OPTION_URI_LOG_CALLBACK, begin_exchange, NULL,
        MHD_OPTION_NOTIFY_COMPLETED, end_exchange, NULL, MHD_OPTION_END);
    return server->daemon ? g_steal_pointer(&server) : NULL;
}

void wp_threaded_stop(WpThreaded *server) {
    MHD_stop_daemon(server->daemon);
    g_free(server);
}
