/* ingest/html/scan.h: HTML as a stream of tags and text, at a cost in proportion to its size.
 * Threads: any, once wp_html_scan_init has returned. */
#pragma once
#include <glib.h>

/* Names are in lower case, and every opened element is closed unless the scan is cut short. */
typedef struct {
    void (*open)(void *data, const char *tag, const char *const *attributes);
    void (*close)(void *data, const char *tag);               /* may be NULL */
    void (*text)(void *data, const char *text, gsize length); /* may be NULL */
} WpHtmlHandlers;

void wp_html_scan_init(void);

/* Rewrites what libxml2, a parser of HTML 4, would read otherwise than browsers do. */
void wp_html_smooth(GString *html);

/* `html` is valid UTF-8 without NUL. A page that nests elements or repeats attributes by the
 * hundred all the way through is cut short. */
void wp_html_scan(const char *html, gsize length, const WpHtmlHandlers *handlers, void *data);

/* NULL when absent; "" when it has no value. */
const char *wp_html_attribute(const char *const *attributes, const char *name);

/* Whether a list such as `rel` or `class`, which may be NULL, holds `word` in any case. */
gboolean wp_html_has_word(const char *list, const char *word);
