/* Any bytes go to a real libmicrohttpd over a socket pair. A head that our checks accept must mean the same
 * to the plain reading of those bytes below: that is what keeps a second request from hiding in the first. */
#include <microhttpd.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proxy/http/message.h"
#include "proxy/relay/purpose.h"
#include "tests/fuzz/fuzz.h"

#define MOST_INPUT_BYTES 8192
#define TURNS 4

typedef struct {
    const char *unread, *end;
    WpRequest request;
} Trial;

static gboolean take_bytes(Trial *trial, const char *bytes, gsize length) {
    if ((gsize)(trial->end - trial->unread) < length || memcmp(trial->unread, bytes, length) != 0)
        return FALSE;
    trial->unread += length;
    return TRUE;
}

static gboolean take(Trial *trial, const char *text) {
    return take_bytes(trial, text, strlen(text));
}

/* libmicrohttpd overwrites line endings with NULs, so only their length can be checked. A NUL can thus stand
 * in for a CR, but only before a bare LF, which a front proxy does not send. */
static gboolean take_line_end(Trial *trial) {
    return take(trial, "\r\n") || take(trial, "\n") || take_bytes(trial, "\0\n", 2);
}

/* Likewise, a nameless line can hide in the last four bytes, but only beside a bare LF. */
static gboolean take_head_end(Trial *trial) {
    if (take(trial, "\r\n\r\n") || take(trial, "\n\n"))
        return TRUE;
    const char *last = trial->unread;
    return trial->end - last >= 4 && last[3] == '\n' && memchr(last, '\n', 3) &&
           (last[0] == '\n' || (last[1] == '\n' && last[0] != '\r') || last[2] != '\r');
}

static void skip_blank_lines(Trial *trial) {
    while (*trial->unread == '\r' || *trial->unread == '\n' || *trial->unread == '\0') {
        const char *feed = memchr(trial->unread, '\n', (gsize)(trial->end - trial->unread));
        g_assert_nonnull(feed);
        trial->unread = feed + 1;
    }
}

static void compare_with_bytes(Trial *trial) {
    const WpRequest *request = &trial->request;
    skip_blank_lines(trial);
    g_autofree char *first = g_strjoin(" ", request->method, request->target, request->version, NULL);
    g_assert_true(take(trial, first));
    for (guint i = 0; i < request->headers.count; i++) {
        const WpHeader *header = &request->headers.items[i];
        g_assert_true(take_line_end(trial) && take(trial, header->name) && take(trial, ":"));
        while (trial->unread < trial->end && (*trial->unread == ' ' || *trial->unread == '\t'))
            trial->unread++;
        g_assert_true(take(trial, header->value));
        g_assert_null(strpbrk(header->value, "\r\n"));
        g_assert_true(fuzz_is_printable_ascii(header->name));
        if (wp_header_is(header, "Content-Length"))
            g_assert_true(!request->is_chunked &&
                          g_ascii_strtoll(header->value, NULL, 10) == request->body_length);
        if (wp_header_is(header, "Transfer-Encoding"))
            g_assert_true(request->is_chunked && g_ascii_strcasecmp(header->value, "chunked") == 0);
    }
    g_assert_true(take_head_end(trial));
}

static void *on_request_line(void *data, const char *target, G_GNUC_UNUSED struct MHD_Connection *mhd) {
    Trial *trial = data;
    if (!trial->request.target)
        trial->request.target = g_strdup(target ? target : "");
    return NULL;
}

static enum MHD_Result collect_header(void *headers, G_GNUC_UNUSED enum MHD_ValueKind kind, const char *name,
                                      const char *value) {
    wp_headers_add(headers, name, value ? value : "");
    return MHD_YES;
}

static enum MHD_Result on_request(void *data, struct MHD_Connection *mhd, const char *target,
                                  const char *method, const char *version, G_GNUC_UNUSED const char *body,
                                  G_GNUC_UNUSED size_t *body_length, G_GNUC_UNUSED void **context) {
    Trial *trial = data;
    WpRequest *request = &trial->request;
    request->method = method;
    request->version = version;
    MHD_get_connection_values(mhd, MHD_HEADER_KIND, collect_header, &request->headers);
    gsize size = MHD_get_connection_info(mhd, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)->header_size;
    if (!wp_request_head_is_whole(request, target, size) || wp_request_check(request).status)
        return MHD_NO;
    compare_with_bytes(trial);
    if (wp_request_purpose(request) != WP_PURPOSE_OTHER)
        g_assert_true(wp_request_method_is(request, "GET") || wp_request_method_is(request, "HEAD"));
    g_assert_true(wp_request_has_credentials(request) || !wp_request_header(request, "Cookie"));
    return MHD_NO;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int ends[2];
    if (size == 0 || size > MOST_INPUT_BYTES)
        return 0;
    Trial trial = {.unread = (const char *)data, .end = (const char *)data + size};
    struct MHD_Daemon *daemon =
        MHD_start_daemon(MHD_USE_NO_LISTEN_SOCKET, 0, NULL, NULL, on_request, &trial,
                         MHD_OPTION_URI_LOG_CALLBACK, on_request_line, &trial, MHD_OPTION_END);
    g_assert_nonnull(daemon);
    g_assert_no_errno(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends));
    g_assert_cmpint(write(ends[0], data, size), ==, size);
    struct sockaddr_in peer = {.sin_family = AF_INET};
    g_assert_true(MHD_add_connection(daemon, ends[1], (struct sockaddr *)&peer, sizeof peer) == MHD_YES);
    for (int i = 0; i < TURNS && !trial.request.method; i++)
        MHD_run(daemon);
    MHD_stop_daemon(daemon);
    close(ends[0]);
    wp_headers_clear(&trial.request.headers);
    g_free(trial.request.target);
    return 0;
}
