/* ingest/focus.h: the order of a focused crawl: of the addresses that a site has shown to strangers,
 * which lies nearest to the pages that readers opened. Opening a page never makes it such an address.
 * Ownership: the focus owns its leads, which last as long as it does.
 * Threads:   one at a time. */
#pragma once
#include "core/copy.h"

/* Readers' latest pages that count. */
#define WP_FOCUS_MOST_OPENED 32

typedef struct {
    char *path;
    char *spelling; /* as in WpUrl; may be NULL */
    gboolean in_sitemap;
    gboolean may_have_changed; /* a reader followed a link from it that its copy lacks */
    guint failures;            /* the crawler's to count */
} WpLead;

typedef struct WpFocus WpFocus;

/* It begins with the home page, "/", and goes at most `most_depth` links from there or from a sitemap. */
WpFocus *wp_focus_new(guint most_depth);
void wp_focus_free(WpFocus *focus);

/* `referrer` is a path on the same site, or NULL. */
void wp_focus_note_opened(WpFocus *focus, const char *path, const char *referrer);

gboolean wp_focus_is_opened(const WpFocus *focus, const char *path);

/* Whether a reader has opened a page to which nothing leads yet. */
gboolean wp_focus_lacks_opened_page(const WpFocus *focus);

/* For a page that is known to be public. It waits unless it has been read. */
WpLead *wp_focus_add_public(WpFocus *focus, const char *path);
void wp_focus_add_sitemap_entry(WpFocus *focus, const char *path, const char *spelling);

/* Takes the lead out of those that wait. `copy` may be NULL; where a stranger may pass on what it says, its
 * links become leads. */
void wp_focus_finish(WpFocus *focus, WpLead *lead, const WpCopy *copy);

/* The nearest lead that waits, or NULL. *is_on_the_way: it is a reader's page, or an index above one. */
WpLead *wp_focus_next(const WpFocus *focus, gboolean *is_on_the_way);

/* How many of a path's folder names the readers' pages have too; for choosing among sitemaps. */
guint wp_focus_shared_names(const WpFocus *focus, const char *path);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpFocus, wp_focus_free)
