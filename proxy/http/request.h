/* proxy/http/request.h: a request's head, and the checks that libmicrohttpd leaves to us. A request that
 * two parsers could read differently is refused, so nothing can be smuggled to the origin inside it. */
#pragma once
#include "proxy/http/headers.h"

#define WP_MOST_HEADER_FIELDS 256

typedef struct {
    const char *method, *version;
    char *target; /* byte for byte */
    WpHeaders headers;
    gint64 body_length; /* -1: none announced */
    gboolean is_chunked;
} WpRequest;

typedef struct {
    guint status; /* 0: no fault */
    const char *cause;
} WpFault;

/* Also fills in the body's framing. */
WpFault wp_request_check(WpRequest *request);

/* libmicrohttpd before 1.0 joins a folded line to the field's name, cuts text at a NUL and ends the head
 * at an empty name, and none of this shows in its list. But it parses in place, so each leaves a gap
 * among the pointers. `target` is its own pointer to the target; `head_size` counts from the method. */
gboolean wp_request_head_is_whole(const WpRequest *request, const char *target, gsize head_size);

static inline gboolean wp_request_has_body(const WpRequest *request) {
    return request->is_chunked || request->body_length > 0;
}

static inline gboolean wp_request_method_is(const WpRequest *request, const char *method) {
    return strcmp(request->method, method) == 0;
}

static inline const char *wp_request_header(const WpRequest *request, const char *name) {
    return wp_headers_get(&request->headers, name);
}
