/* ingest/html/charset.h: a page's bytes as text, in the encoding that a browser would choose.
 * Threads: any, once wp_html_scan_init has returned. */
#pragma once
#include <glib.h>

/* Valid UTF-8, with U+FFFD for bad bytes and spaces for control characters. Goes by the byte order
 * mark, `content_type` (which may be NULL), a meta tag, then the bytes themselves. */
GString *wp_html_decode(const guint8 *body, gsize length, const char *content_type);
