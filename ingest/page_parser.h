/* ingest/page_parser.h: title, main text and links from a page's HTML.
 * Threads: any, once wp_page_reader_init has returned. */
#pragma once
#include "core/copy.h"

typedef struct {
    char *main_element; /* "tag", "#id" or ".class" of the main content; "" to find it */
    guint page_bytes;   /* of a page, after decompression; the rest is not read */
    guint links;        /* kept of one page */
} WpParseSettings;

typedef struct {
    const char *url;             /* absolute, as requested */
    const char *const *aliases;  /* other origins of the same site, NULL-terminated; or NULL */
    const char *content_type;    /* these three are header values, repeats joined by commas, or NULL */
    const char *robots_tag;      /* X-Robots-Tag */
    const char *referrer_policy; /* Referrer-Policy */
    const guint8 *body;          /* decompressed */
    gsize length;
} WpDocument;

void wp_page_reader_init(void);

/* A WP_COPY_PAGE copy from any bytes, or a WP_COPY_DETOUR one if a meta tag sends readers straight on
 * within the site; NULL only if `url` is no page address. The caller fills in what the body cannot
 * tell: validators, read_at and for_members. */
WpCopy *wp_page_read(const WpDocument *document, const WpParseSettings *settings);
