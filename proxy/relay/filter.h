/* proxy/relay/filter.h: an HTML body on its way to the reader. Nothing is written until its first bytes show
 * what it is; from then on each piece passes as it comes, and the panel follows the last. */
#pragma once
#include "proxy/relay/gzip.h"

#define WP_SNIFF_BYTES 1024

typedef enum {
    WP_SNIFF_UNDECIDED,
    WP_SNIFF_DOCUMENT, /* it begins as a whole page does */
    WP_SNIFF_FRAGMENT, /* other text */
    WP_SNIFF_FOREIGN,  /* empty, UTF-16 or binary: ASCII cannot follow it */
} WpSniff;

/* Always decides at the body's end, or once it has WP_SNIFF_BYTES. */
WpSniff wp_sniff(const guint8 *start, gsize length, gboolean is_whole_body);

/* Errs towards TRUE: the thread that parses the page decides. */
gboolean wp_may_say_noindex(const GByteArray *html);

#define WP_GLANCE_BYTES 8192

typedef struct {
    gboolean is_gzip;
    gboolean takes_fragments; /* the client is known to show the body as a page, however it begins */
    GString *panel;           /* taken; NULL to change nothing */
    gsize copy_bytes;         /* how much of the text to keep for the inspector */
    WpGzipCache *cache;       /* may be NULL; it and `origin` outlive the filter */
    const char *origin;
    gboolean glances; /* the text is kept only if its first WP_GLANCE_BYTES may say noindex */
} WpFilterPlan;

typedef struct WpFilter WpFilter;

WpFilter *wp_filter_new(const WpFilterPlan *plan);
void wp_filter_free(WpFilter *filter);

void wp_filter_feed(WpFilter *filter, const guint8 *bytes, gsize length, GByteArray *out);
/* A body that broke off gets no panel. */
void wp_filter_finish(WpFilter *filter, gboolean is_whole, GByteArray *out);

WpSniff wp_filter_sniff(const WpFilter *filter);
/* Once sniffed: whether the body is a page, and how many bytes of panel it will get. */
gboolean wp_filter_is_page(const WpFilter *filter);
gsize wp_filter_panel_length(const WpFilter *filter);

/* The text kept, or NULL. */
GByteArray *wp_filter_steal_copy(WpFilter *filter);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpFilter, wp_filter_free)
