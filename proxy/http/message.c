#include "proxy/http/message.h"

#include <stdint.h>

void wp_headers_add(WpHeaders *headers, const char *name, const char *value) {
    if (headers->count == headers->capacity) {
        headers->capacity = MAX(24, headers->capacity * 2);
        headers->items = g_renew(WpHeader, headers->items, headers->capacity);
    }
    gsize length = strlen(name);
    headers->items[headers->count++] = (WpHeader){name, value, length};
    headers->names |= wp_header_bit(name, length);
}

void wp_headers_clear(WpHeaders *headers) {
    g_free(headers->items);
    *headers = (WpHeaders){0};
}

char *wp_headers_join(const WpHeaders *headers, const char *name) {
    if (!wp_headers_may_have(headers, name))
        return NULL;
    GString *joined = NULL;
    for (guint i = 0; i < headers->count; i++) {
        if (!wp_header_is(&headers->items[i], name))
            continue;
        const char *value = headers->items[i].value;
        joined = joined ? g_string_append(g_string_append(joined, ", "), value) : g_string_new(value);
    }
    return joined ? g_string_free(joined, FALSE) : NULL;
}

gboolean wp_value_is(const char *value, const char *expected) {
    if (!value)
        return FALSE;
    while (*value == ' ' || *value == '\t')
        value++;
    if (*expected && (*value | 0x20) != (*expected | 0x20))
        return FALSE;
    gsize length = strlen(expected);
    return g_ascii_strncasecmp(value, expected, length) == 0 && strchr(",;= \t", value[length]);
}

gboolean wp_headers_list_has(const WpHeaders *headers, const char *name, const char *element) {
    if (!wp_headers_may_have(headers, name))
        return FALSE;
    for (guint i = 0; i < headers->count; i++) {
        if (!wp_header_is(&headers->items[i], name))
            continue;
        for (const char *rest = headers->items[i].value; rest; rest = strchr(rest, ',')) {
            rest += *rest == ',';
            if (wp_value_is(rest, element))
                return TRUE;
        }
    }
    return FALSE;
}

WpCodings wp_codings_accepted(const char *value) {
    WpCodings accepted = {0};
    g_autofree char *codings = value && *value ? g_strdup(value) : NULL;
    for (char *rest = codings; rest;) {
        const char *coding = strsep(&rest, ",");
        const char *quality = strchr(coding, '=') ? strcasestr(coding, "q=") : NULL;
        if (quality && g_ascii_strtod(quality + 2, NULL) <= 0)
            continue;
        if (wp_value_is(coding, "gzip"))
            accepted.gzip = TRUE;
        else if (!wp_value_is(coding, "identity"))
            accepted.others = TRUE;
    }
    return accepted;
}

gboolean wp_header_is_hop_by_hop(const WpHeaders *headers, const WpHeader *header) {
    return wp_header_is(header, "Connection") || wp_header_is(header, "Keep-Alive") ||
           wp_header_is(header, "Proxy-Connection") || wp_header_is(header, "Proxy-Authenticate") ||
           wp_header_is(header, "Proxy-Authorization") || wp_header_is(header, "Proxy-Authentication-Info") ||
           wp_header_is(header, "TE") || wp_header_is(header, "Trailer") ||
           wp_header_is(header, "Transfer-Encoding") || wp_header_is(header, "Upgrade") ||
           wp_headers_list_has(headers, "Connection", header->name);
}

static gboolean connection_is_short(const WpHeaders *headers) {
    gsize length = 0;
    for (guint i = 0; i < headers->count; i++)
        if (wp_header_is(&headers->items[i], "Connection"))
            length += strlen(headers->items[i].value);
    return length <= WP_MOST_CONNECTION_BYTES;
}

gboolean wp_is_token(const char *text) {
    for (const char *c = text; *c; c++)
        if (!g_ascii_isalnum(*c) && *c != '-' && !strchr("!#$%&'*+.^_`|~", *c))
            return FALSE;
    return *text != '\0';
}

/* -1 without one. FALSE if it is no number, or repeated with different values. */
static gboolean read_content_length(const WpHeaders *headers, gint64 *length) {
    *length = -1;
    for (guint i = 0; i < headers->count; i++) {
        if (!wp_header_is(&headers->items[i], "Content-Length"))
            continue;
        guint64 value = 0;
        if (!g_ascii_string_to_unsigned(headers->items[i].value, 10, 0, G_MAXINT64 / 2, &value, NULL) ||
            (*length >= 0 && *length != (gint64)value))
            return FALSE;
        *length = (gint64)value;
    }
    return TRUE;
}

static gboolean is_field_value(const char *value) {
    for (const guchar *c = (const guchar *)value; *c; c++)
        if (G_UNLIKELY(g_ascii_iscntrl(*c)) && *c != '\t')
            return FALSE;
    return TRUE;
}

static gboolean is_target(const char *target) {
    for (const guchar *c = (const guchar *)target; *c; c++)
        if (*c <= ' ' || *c == 0x7f)
            return FALSE;
    return *target != '\0';
}

static gboolean is_host(const char *host) {
    for (; *host && *host != ' ' && *host != '\t'; host++)
        if (!g_ascii_isalnum(*host) && !strchr("-._~:[]%", *host))
            return FALSE;
    return host[strspn(host, " \t")] == '\0';
}

static WpFault check_framing(WpRequest *request, guint codings) {
    if (!read_content_length(&request->headers, &request->body_length))
        return (WpFault){400, "Content-Length is no number, or stands twice with different values"};
    if (codings == 0)
        return (WpFault){0};
    if (request->body_length >= 0)
        return (WpFault){400, "Content-Length and Transfer-Encoding stand together"};
    if (codings > 1 || g_str_equal(request->version, "HTTP/1.0") ||
        g_ascii_strcasecmp(wp_request_header(request, "Transfer-Encoding"), "chunked") != 0)
        return (WpFault){400, "the only Transfer-Encoding accepted is chunked, once, in HTTP/1.1"};
    request->is_chunked = TRUE;
    return (WpFault){0};
}

WpFault wp_request_check(WpRequest *request) {
    if (!wp_is_token(request->method) || !is_target(request->target))
        return (WpFault){400, "the request line has a character that it may not have"};
    if (request->headers.count > WP_MOST_HEADER_FIELDS)
        return (WpFault){431, "there are more than " G_STRINGIFY(WP_MOST_HEADER_FIELDS) " header fields"};
    if (!connection_is_short(&request->headers))
        return (WpFault){431, "Connection is longer than " G_STRINGIFY(WP_MOST_CONNECTION_BYTES) " bytes"};
    guint hosts = 0;
    guint codings = 0;
    for (guint i = 0; i < request->headers.count; i++) {
        const WpHeader *header = &request->headers.items[i];
        if (!wp_is_token(header->name) || !is_field_value(header->value))
            return (WpFault){400, "a header field has a character that it may not have"};
        if (wp_header_is(header, "Host") && (++hosts > 1 || !is_host(header->value)))
            return (WpFault){400, "Host is malformed, or stands twice"};
        codings += wp_header_is(header, "Transfer-Encoding");
    }
    if (hosts == 0 && !g_str_equal(request->version, "HTTP/1.0"))
        return (WpFault){400, "Host is missing"};
    return check_framing(request, codings);
}

static uintptr_t end_of(const char *text) {
    return (uintptr_t)text + strlen(text);
}

gboolean wp_request_head_is_whole(const WpRequest *request, const char *target, gsize head_size) {
    if (end_of(request->method) + 1 != (uintptr_t)target ||
        (uintptr_t)target + strlen(request->target) + 1 != (uintptr_t)request->version)
        return FALSE;
    uintptr_t head_end = (uintptr_t)request->method + head_size;
    uintptr_t line_end = end_of(request->version);
    const WpHeaders *headers = &request->headers;
    uintptr_t newline =
        headers->count ? (uintptr_t)headers->items[0].name - line_end : (head_end - line_end) / 2;
    for (guint i = 0; i < headers->count; i++) {
        if ((uintptr_t)headers->items[i].name != line_end + newline)
            return FALSE;
        line_end = end_of(headers->items[i].value);
    }
    return (newline == 1 || newline == 2) && line_end + 2 * newline == head_end;
}

#define MOST_FIELDS 512

static const char *read_status(WpResponse *response, const char *line) {
    const char *code = g_str_has_prefix(line, "HTTP/1.") && line[7] && line[8] == ' ' ? line + 9 : "";
    if (strspn(code, "0123456789") != 3 || *code == '0')
        return "its status line is malformed";
    response->is_http_1_0 = line[7] == '0';
    response->status = (guint)g_ascii_strtoull(code, NULL, 10);
    return NULL;
}

static const char *end_head(WpResponse *response) {
    if (response->status < 200 && response->status != 101) {
        response->status = 0;
        response->headers.count = 0;
        return NULL;
    }
    response->is_complete = TRUE;
    if (!connection_is_short(&response->headers))
        return "its Connection is longer than " G_STRINGIFY(WP_MOST_CONNECTION_BYTES) " bytes";
    g_autofree char *coding = wp_headers_join(&response->headers, "Transfer-Encoding");
    if (coding) {
        response->body_length = -1;
        return g_ascii_strcasecmp(coding, "chunked") == 0 ? NULL : "its Transfer-Encoding is not chunked";
    }
    if (!read_content_length(&response->headers, &response->body_length))
        return "its Content-Length is no number, or stands twice with different values";
    return NULL;
}

static const char *read_field(WpResponse *response, char *line) {
    WpHeaders *headers = &response->headers;
    if ((*line == ' ' || *line == '\t') && headers->count > 0) {
        WpHeader *last = &headers->items[headers->count - 1];
        if (wp_header_is(last, "Transfer-Encoding") || wp_header_is(last, "Content-Length"))
            return "its framing is folded over lines"; /* libcurl has read the first line alone */
        g_autofree char *unfolded = g_strconcat(last->value, " ", g_strchug(line), NULL);
        response->size += strlen(last->value); /* the copy is what folding costs */
        last->value = g_string_chunk_insert(response->text, g_strstrip(unfolded));
        return NULL;
    }
    char *colon = strchr(line, ':');
    if (!colon) /* browsers pass over such a line too */
        return NULL;
    *colon = '\0';
    if (!wp_is_token(line)) {
        /* libcurl has not taken "Content-Length :" for framing, so we must not either. */
        g_strchomp(line);
        if (!wp_is_token(line) || wp_value_is(line, "Content-Length") ||
            wp_value_is(line, "Transfer-Encoding"))
            return NULL;
    }
    wp_headers_add(headers, line, colon + 1 + strspn(colon + 1, " \t"));
    return headers->count > MOST_FIELDS ? "it has too many header fields" : NULL;
}

gboolean wp_response_add_line(WpResponse *response, const char *line, gsize length, gsize most_bytes) {
    if (response->is_complete || response->fault)
        return !response->fault;
    response->size += length;
    if (response->size > most_bytes) {
        response->fault = "its header is larger than limits.header_size";
        return FALSE;
    }
    gboolean is_blank = length == 0 || *line == '\r' || *line == '\n';
    while (length > 0 && g_ascii_isspace(line[length - 1]))
        length--;
    if (!response->text)
        response->text = g_string_chunk_new(1000);
    char *text = g_string_chunk_insert_len(response->text, line, (gssize)length);
    for (char *c = strchr(text, '\r'); c; c = strchr(c, '\r'))
        *c = ' ';
    if (!response->status)
        response->fault = read_status(response, text);
    else
        response->fault = is_blank ? end_head(response) : read_field(response, text);
    return !response->fault;
}

void wp_response_clear(WpResponse *response) {
    wp_headers_clear(&response->headers);
    g_clear_pointer(&response->text, g_string_chunk_free);
    *response = (WpResponse){0};
}

gboolean wp_request_is_speculative(const WpRequest *request) {
    return wp_request_header(request, "Sec-Purpose") || wp_request_header(request, "Purpose") ||
           wp_request_header(request, "X-Purpose") ||
           wp_value_is(wp_request_header(request, "X-Moz"), "prefetch");
}

/* NULL unless it is well escaped and decodes to ASCII, as nearly all do. GLib takes three times as long. */
static char *decode_ascii(const char *at, const char *end) {
    g_autofree char *text = g_malloc((gsize)(end - at) + 1);
    char *out = text;
    for (; at < end; at++) {
        int byte = *at == '+' ? ' ' : (guchar)*at;
        if (byte == '%') {
            if (end - at < 3 || !g_ascii_isxdigit(at[1]) || !g_ascii_isxdigit(at[2]))
                return NULL;
            byte = g_ascii_xdigit_value(at[1]) * 16 + g_ascii_xdigit_value(at[2]);
            at += 2;
        }
        if (byte < ' ' || byte > '~')
            return NULL;
        *out++ = (char)byte;
    }
    *out = '\0';
    return g_steal_pointer(&text);
}

static void add_param(GPtrArray *params, const char *pair, gsize length) {
    const char *sign = memchr(pair, '=', length);
    g_autofree char *name = sign ? decode_ascii(pair, sign) : NULL;
    char *value = name ? decode_ascii(sign + 1, pair + length) : NULL;
    if (value) {
        g_ptr_array_add(params, g_steal_pointer(&name));
        g_ptr_array_add(params, value);
        return;
    }
    g_autofree char *copy = g_strndup(pair, length);
    GUriParamsIter iterator;
    g_uri_params_iter_init(&iterator, copy, -1, "&", G_URI_PARAMS_WWW_FORM | G_URI_PARAMS_PARSE_RELAXED);
    char *parts[2];
    if (!g_uri_params_iter_next(&iterator, &parts[0], &parts[1], NULL))
        return;
    for (int i = 0; i < 2; i++) {
        g_ptr_array_add(params, g_utf8_make_valid(parts[i], -1));
        g_free(parts[i]);
    }
}

/* One by one, since GLib stops at the first that is malformed. */
GPtrArray *wp_params_parse(const char *text, gssize length) {
    GPtrArray *params = g_ptr_array_new_with_free_func(g_free);
    const char *end = text + (length < 0 ? strlen(text) : strnlen(text, (gsize)length));
    while (text < end) {
        const char *joint = memchr(text, '&', (gsize)(end - text));
        add_param(params, text, (gsize)((joint ? joint : end) - text));
        text = joint ? joint + 1 : end;
    }
    return params;
}

const char *wp_params_nth(const GPtrArray *params, const char *name, guint index) {
    for (guint i = 0; i < params->len; i += 2)
        if (g_str_equal(params->pdata[i], name) && index-- == 0)
            return params->pdata[i + 1];
    return NULL;
}
