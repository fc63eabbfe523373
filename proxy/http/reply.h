/* proxy/http/reply.h: answers that we make ourselves. */
#pragma once
#include <glib.h>
#include <microhttpd.h>

#define WP_NO_STORE "private, no-store"

/* Takes `body`. */
struct MHD_Response *wp_reply_new(const char *content_type, const char *cache_control, GString *body);
/* One line of plain text. */
struct MHD_Response *wp_reply_line(const char *text);
/* One of our own pages, which may load only from its own origin. Takes `body`. */
struct MHD_Response *wp_reply_page(GString *body, gboolean may_be_framed);

/* Queues the response and lets go of it. */
enum MHD_Result wp_reply_send(struct MHD_Connection *connection, guint status, struct MHD_Response *response);
