/* proxy/http/headers.h: a message's header fields, in order.
 * Ownership: the list holds pointers; whoever adds a field keeps its text alive. */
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
} WpHeaders;

void wp_headers_add(WpHeaders *headers, const char *name, const char *value);
void wp_headers_clear(WpHeaders *headers);

static inline gboolean wp_header_is(const WpHeader *header, const char *name) {
    return header->name_length == strlen(name) && g_ascii_strcasecmp(header->name, name) == 0;
}

/* The first value, or NULL. */
static inline const char *wp_headers_get(const WpHeaders *headers, const char *name) {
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

/* Whether a field concerns one connection only, and so must not be passed on. */
gboolean wp_header_is_hop_by_hop(const WpHeaders *headers, const WpHeader *header);

/* Connection is searched once for each field, so a long one would hold up the whole loop. */
#define WP_MOST_CONNECTION_BYTES 512
gboolean wp_headers_connection_is_short(const WpHeaders *headers);

gboolean wp_is_token(const char *text);

/* Content-Length: -1 without one. FALSE if it is no number, or repeated with different values. */
G_GNUC_WARN_UNUSED_RESULT gboolean wp_headers_content_length(const WpHeaders *headers, gint64 *length);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpHeaders, wp_headers_clear)
