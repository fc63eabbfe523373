/* proxy/page/sniff.h: what the first bytes of a text/html body are. */
#pragma once
#include <glib.h>

#define WP_SNIFF_BYTES 1024

typedef enum {
    WP_SNIFF_UNDECIDED,
    WP_SNIFF_DOCUMENT, /* it begins as a whole page does */
    WP_SNIFF_FRAGMENT, /* other text */
    WP_SNIFF_FOREIGN,  /* empty, UTF-16 or binary: ASCII cannot follow it */
} WpSniff;

/* Always decides at the body's end, or once it has WP_SNIFF_BYTES. */
WpSniff wp_sniff(const guint8 *start, gsize length, gboolean is_whole_body);
