/* proxy/http/message.h: the headers of requests and responses, and the checks that libmicrohttpd and libcurl
 * leave to us. A request that two parsers could read differently is refused, so nothing can be smuggled
 * inside it.
 * Ownership: a list of headers holds pointers; whoever adds one keeps its text alive. */
#pragma once
#include <glib.h>
#include <string.h>

typedef struct {
    const char *name, *value;
    gsize name_length;
} WpHeader;

typedef struct {
    WpHeader *items;
    guint count, capacity;
    guint64 names; /* the wp_header_bit of each: most that are asked for are not there */
} WpHeaders;

static inline guint64 wp_header_bit(const char *name, gsize length) {
    return G_GUINT64_CONSTANT(1) << (length * 11 + ((guchar)*name | 0x20U)) % 64;
}

/* FALSE only if it has no such field. */
static inline gboolean wp_headers_may_have(const WpHeaders *headers, const char *name) {
    return (headers->names & wp_header_bit(name, strlen(name))) != 0;
}

void wp_headers_add(WpHeaders *headers, const char *name, const char *value);
void wp_headers_clear(WpHeaders *headers);

static inline gboolean wp_header_is(const WpHeader *header, const char *name) {
    gsize length = strlen(name);
    return header->name_length == length && (*header->name | 0x20) == (*name | 0x20) &&
           (memcmp(header->name, name, length) == 0 || g_ascii_strcasecmp(header->name, name) == 0);
}

/* The first value, or NULL. */
static inline const char *wp_headers_get(const WpHeaders *headers, const char *name) {
    if (!wp_headers_may_have(headers, name))
        return NULL;
    for (guint i = 0; i < headers->count; i++)
        if (wp_header_is(&headers->items[i], name))
            return headers->items[i].value;
    return NULL;
}

/* All values, joined by commas; or NULL. */
char *wp_headers_join(const WpHeaders *headers, const char *name);

/* Whether a comma-separated field has this element, whatever its case and parameters. */
gboolean wp_headers_list_has(const WpHeaders *headers, const char *name, const char *element);
/* Whether a value, less its parameters, is this one: a media type, say. `value` may be NULL. */
gboolean wp_value_is(const char *value, const char *expected);

/* What an Accept-Encoding value, which may be NULL, allows. */
typedef struct {
    gboolean gzip, others; /* identity is neither */
} WpCodings;

WpCodings wp_codings_accepted(const char *value);

/* Whether a field concerns one connection only, and so must not be passed on. */
gboolean wp_header_is_hop_by_hop(const WpHeaders *headers, const WpHeader *header);

/* Connection is searched once for each header, so a long one would hold up the whole loop. */
#define WP_MOST_CONNECTION_BYTES 512

gboolean wp_is_token(const char *text);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpHeaders, wp_headers_clear)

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

/* libmicrohttpd before 1.0 joins a folded line to the field's name, cuts text at a NUL and ends the headers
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

/* Whether the browser fetches it ahead of a click that may never come. */
gboolean wp_request_is_speculative(const WpRequest *request);

/* An origin's status and headers, read line by line. */
typedef struct {
    guint status;
    WpHeaders headers;
    gint64 body_length; /* -1: unknown */
    gboolean is_complete, is_http_1_0;
    const char *fault; /* why it cannot be passed on, or NULL */
    GStringChunk *text;
    gsize size;
} WpResponse;

/* Takes one line with its ending. Interim (1xx) responses other than 101 are passed over, and so are the
 * lines after the headers, which are trailers. FALSE once there is a fault. */
G_GNUC_WARN_UNUSED_RESULT gboolean wp_response_add_line(WpResponse *response, const char *line, gsize length,
                                                        gsize most_bytes);
void wp_response_clear(WpResponse *response);

static inline const char *wp_response_header(const WpResponse *response, const char *name) {
    return wp_headers_get(&response->headers, name);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpResponse, wp_response_clear)

/* The parameters of a query string or a form: names and values in turn (char *), as valid UTF-8. One without
 * a value is passed over. */
GPtrArray *wp_params_parse(const char *text, gssize length);

/* The `index`th value of this name, or NULL. */
const char *wp_params_nth(const GPtrArray *params, const char *name, guint index);

static inline const char *wp_params_get(const GPtrArray *params, const char *name) {
    return wp_params_nth(params, name, 0);
}
