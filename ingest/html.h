/* ingest/html.h: a page's bytes as text, and that as a stream of tags, at a cost in proportion to its size.
 * Threads: any, once wp_html_init has returned. */
#pragma once
#include <glib.h>

void wp_html_init(void);

/* Valid UTF-8, with U+FFFD for bad bytes and spaces for control characters. As a browser does, it goes by the
 * byte order mark, `content_type` (which may be NULL), a meta tag, then the bytes themselves. */
GString *wp_html_decode(const guint8 *body, gsize length, const char *content_type);

/* Names are in lower case, and every opened element is closed unless the scan is cut short. */
typedef struct {
    void (*open)(void *data, const char *tag, const char *const *attributes);
    void (*close)(void *data, const char *tag);               /* may be NULL */
    void (*text)(void *data, const char *text, gsize length); /* may be NULL */
} WpHtmlHandlers;

/* `html` is valid UTF-8 without NUL. A page that nests elements or repeats attributes by the
 * hundred all the way through is cut short. */
void wp_html_scan(const char *html, gsize length, const WpHtmlHandlers *handlers, void *data);

/* NULL when absent; "" when it has no value. */
const char *wp_html_attribute(const char *const *attributes, const char *name);

/* Whether a list such as `rel` or `class`, which may be NULL, holds `word` in any case. */
gboolean wp_html_has_word(const char *list, const char *word);
