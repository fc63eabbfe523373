/* core/copy.h: what one address answered to a stranger, or to the crawler's member account.
 * Ownership: a copy owns its strings, which are valid UTF-8. Paths are WpUrl paths on its own site. */
#pragma once
#include "core/auxiliary.h"

/* Room for a language, a script and a region. */
#define WP_LANGUAGE_BYTES 12

/* The store holds these numbers. */
typedef enum {
    WP_COPY_NONE = 0,   /* never read */
    WP_COPY_PAGE = 1,   /* HTML with status 200; `target` is its canonical path, if that differs */
    WP_COPY_MOVED = 2,  /* 301 or 308 to `target` */
    WP_COPY_DETOUR = 3, /* a temporary redirect to `target` */
    WP_COPY_CLOSED = 4, /* refused, or redirected off the site or to a never-stored address */
    WP_COPY_GONE = 5,   /* 404 or 410, or not HTML */
    /* A page that one reader was not given. It is hidden until the crawler has looked, but its links stand:
     * one odd answer for the home page must not hide a whole site. */
    WP_COPY_DOUBTED = 6,
} WpCopyKind;

/* What outsiders have got of a page. The store holds these numbers. */
typedef enum {
    WP_PROOF_NONE = 0,
    WP_PROOF_SERVED = 1, /* without cookies or credentials */
    WP_PROOF_REFUSED = 2,
    /* Served, and refused since. As with a doubted copy, its links stand. */
    WP_PROOF_WITHDRAWN = 3,
} WpProof;

typedef struct {
    WpAuxiliarySigns signs;
    guint8 is_headed_by_title : 1; /* a part of the title stands as a heading before `heading` */
    guint8 links_elsewhere : 1;    /* its main content links beyond the site */
    guint8 links_only_tools : 1;   /* it has `links` there, but each is to a tool: see core/tools.h */
    /* Of one that is gone: it is missing, and not merely other than HTML. Of one that is closed: it has moved
     * off the site for good, or was a page until it was refused or lost sight of. */
    guint8 is_no_more : 1;
} WpTraits;

/* As the store holds them. */
static inline guint8 wp_traits_pack(WpTraits traits) {
    return (guint8)(traits.links_only_tools << 7 | traits.is_no_more << 6 | traits.links_elsewhere << 5 |
                    traits.signs.kind << 2 | traits.signs.is_doubtful << 1 | traits.is_headed_by_title);
}

static inline WpTraits wp_traits_unpack(guint bits) {
    guint kind = bits >> 2 & 7;
    return (WpTraits){.signs = {kind < WP_AUXILIARY_KINDS ? kind : 0, bits >> 1 & 1},
                      .is_headed_by_title = bits & 1,
                      .links_elsewhere = bits >> 5 & 1,
                      .is_no_more = bits >> 6 & 1,
                      .links_only_tools = bits >> 7 & 1};
}

/* A nofollow link within the site. Its address is not ours to keep, so this is a digest of the path, whose
 * lowest bit is set if the link stands in the main content. The store holds these. */
typedef guint32 WpNofollow;

WpNofollow wp_nofollow_of(const char *path, gboolean in_main);

typedef struct {
    char *path;
    char *spelling;   /* as in WpUrl; may be NULL */
    gboolean in_main; /* stands in the main content, not only in menus */
    GPtrArray *texts; /* of char *: what the main content calls it, each once; or NULL */
} WpCopyLink;

/* A part of a page's text that a link can lead to. It lasts until the next one's start. */
typedef struct {
    gsize start;   /* in bytes; the first is 0 */
    char *anchor;  /* the id that names it; or NULL */
    char *heading; /* that it stands under; may be "" */
    gboolean begins_with_heading;
} WpSection;

typedef struct {
    char *path;
    char *spelling; /* set when the page answered under its index.html only */
    WpCopyKind kind;
    char *target;
    char *target_spelling; /* as in WpUrl; may be NULL */
    gboolean noindex;
    gboolean for_members;       /* read with the crawler's credential */
    gboolean is_from_outside;   /* read at a public address; it is stored for the whole site */
    gboolean shortens_referrer; /* its referrer policy sends the origin alone within the site */
    char *title, *text;
    char *heading;     /* the first that is no part of the title; or NULL */
    char *description; /* by its meta tag; or NULL */
    WpTraits traits;
    guint next_link;                  /* which of `links` is its rel=next, from 1; or 0 */
    GArray *sections;                 /* of WpSection */
    char language[WP_LANGUAGE_BYTES]; /* its tag in lower case, such as "pt-br"; or "" */
    GArray *links;     /* of WpCopyLink: same site, followable, each once, in the page's order */
    GArray *nofollows; /* of WpNofollow, rising; NULL if there are none, and in a stored copy */
    char *etag, *last_modified;
    /* Unlike a refusal, this may be a move: a detour by a meta refresh, or a closed page that nothing links
     * to. */
    gboolean has_left;
    gboolean has_heir; /* of a stored copy that is gone or closed: its text is at another address */
    guint64 digest;    /* of a stored copy, as wp_store_digest_copy gave it; or 0 */
    gint64 read_at;    /* Unix seconds */
} WpCopy;

WpCopy *wp_copy_new(const char *path, WpCopyKind kind);
void wp_copy_add_link(WpCopy *copy, const char *path, const char *spelling, gboolean in_main);
void wp_copy_free(WpCopy *copy);

/* Tells one version of a page from another by its headers. 0 without an ETag, since a date alone may stand
 * for several. */
guint32 wp_validators_digest(const char *etag, const char *last_modified);

/* A page without noindex. FALSE for NULL. */
gboolean wp_copy_is_listable(const WpCopy *copy);

/* An empty array of WpSection, which owns their strings. */
GArray *wp_sections_new(void);

/* Whether a Referrer-Policy header or referrer meta tag cuts same-site referrers to the origin. */
gboolean wp_referrer_policy_shortens(const char *policy);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpCopy, wp_copy_free)
