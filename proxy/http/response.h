/* proxy/http/response.h: the head of an origin's answer, read line by line. */
#pragma once
#include "proxy/http/headers.h"

typedef struct {
    guint status;
    WpHeaders headers;
    gint64 body_length; /* -1: unknown */
    gboolean is_complete, is_http_1_0;
    const char *fault; /* why it cannot be passed on, or NULL */
    GStringChunk *text;
    gsize size;
} WpResponse;

/* Takes one line with its ending. Interim (1xx) answers other than 101 are passed over, and so are the
 * lines after a complete head, which are trailers. FALSE once there is a fault. */
G_GNUC_WARN_UNUSED_RESULT gboolean wp_response_add_line(WpResponse *response, const char *line, gsize length,
                                                        gsize most_bytes);
void wp_response_clear(WpResponse *response);

static inline const char *wp_response_header(const WpResponse *response, const char *name) {
    return wp_headers_get(&response->headers, name);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpResponse, wp_response_clear)
