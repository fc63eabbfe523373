#include "proxy/http/reply.h"

#define OWN_PAGE_POLICY                                                                                      \
    "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src data:; "           \
    "form-action 'self'; base-uri 'none'"

struct MHD_Response *wp_reply_new(const char *content_type, const char *cache_control, GString *body) {
    gsize length = body->len;
    struct MHD_Response *response =
        MHD_create_response_from_buffer_with_free_callback(length, g_string_free(body, FALSE), g_free);
    MHD_add_response_header(response, "Content-Type", content_type);
    MHD_add_response_header(response, "Cache-Control", cache_control);
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    return response;
}

struct MHD_Response *wp_reply_line(const char *text) {
    return wp_reply_new("text/plain; charset=utf-8", WP_NO_STORE,
                        g_string_append_c(g_string_new(text), '\n'));
}

struct MHD_Response *wp_reply_page(GString *body, gboolean may_be_framed) {
    struct MHD_Response *response = wp_reply_new("text/html; charset=utf-8", WP_NO_STORE, body);
    MHD_add_response_header(response, "Content-Security-Policy",
                            may_be_framed ? OWN_PAGE_POLICY : OWN_PAGE_POLICY "; frame-ancestors 'none'");
    return response;
}

enum MHD_Result wp_reply_send(struct MHD_Connection *connection, guint status,
                              struct MHD_Response *response) {
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}
