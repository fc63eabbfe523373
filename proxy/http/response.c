#include "proxy/http/response.h"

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
    if (!wp_headers_connection_is_short(&response->headers))
        return "its Connection is longer than " G_STRINGIFY(WP_MOST_CONNECTION_BYTES) " bytes";
    g_autofree char *coding = wp_headers_join(&response->headers, "Transfer-Encoding");
    if (coding) {
        response->body_length = -1;
        return g_ascii_strcasecmp(coding, "chunked") == 0 ? NULL : "its Transfer-Encoding is not chunked";
    }
    if (!wp_headers_content_length(&response->headers, &response->body_length))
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
