/* core/map/page.h: a site and a page as the map holds them, and which class a page is in. */
#pragma once
#include "core/copy.h"
#include "core/map/fit.h"
#include "core/map/rules.h"
#include "core/map/study.h"

typedef enum {
    WP_VISIBILITY_PUBLIC,
    WP_VISIBILITY_MEMBERS,
    WP_VISIBILITY_UNLISTED,
} WpVisibility;

#define WP_SECRECIES 4
#define WP_POPULAR_PAGES 32
#define WP_REMEMBERED_CITERS 4

/* What has been fitted to a site. */
typedef struct {
    WpWeights weights;
    gint64 tuned_at;  /* Unix milliseconds; 0 while the weights are the usual ones */
    WpGroups *groups; /* NULL unless some are adopted */
} WpFit;

typedef struct {
    WpSiteId id;
    char *origin; /* the present one */
    char *home;
    const WpOwnerRules *rules;    /* its own, or else the map's */
    const WpLearnSettings *learn; /* NULL unless it has its own */
    WpRobots *robots;             /* NULL until robots.txt has been read */
    GHashTable *pages;            /* by path */
    guint public_pages, member_pages;
    guint waiting_pages;                 /* hidden only because no outsider has been served them */
    gboolean has_outsiders;              /* a client from the public internet has asked it for something */
    gboolean is_read_from_outside;       /* the crawler got all its copies from public addresses */
    guint64 arrivals[WP_SECRECIES];      /* of its pages, by their secrecy */
    guint64 popularity[WP_SECRECIES];    /* likewise */
    WpPageId popular[WP_POPULAR_PAGES];  /* those with the most, in no order */
    guint32 popular_bar;                 /* none of them has less */
    guint64 fingerprints[WP_SECRECIES];  /* the sums of its pages' */
    WpStudy *studies[WP_STUDIES_A_SITE]; /* either may be NULL */
    WpControls *controls;                /* NULL while the owner has set none */
    WpFit fit;
} WpMapSite;

typedef struct {
    guint32 to : 31;
    guint32 in_main : 1;
} WpWrittenLink;

/* What the store knows of a page; the fields that WpCopy has too mean the same. */
typedef struct {
    WpPageId id;
    WpSiteId site;
    char *path, *spelling, *title, *heading;
    char *linked_as; /* the index.html by which a link or redirect names it; or NULL */
    WpWrittenLink *written;
    guint32 written_count;
    guint32 nofollow_count;
    WpNofollow *nofollows;
    guint32 words; /* in its main content */
    char language[WP_LANGUAGE_BYTES];
    guint32 digest;     /* differs when its text or links do */
    guint32 validators; /* the wp_validators_digest of some copy with this text; not always of the latest */
    WpPageId target;
    WpPageId next; /* its rel=next, which counts only if it is among `written` too; or 0 */
    WpTraits traits;
    WpCopyKind kind : 8;
    guint visited : 1;
    guint in_sitemap : 1;
    guint noindex : 1;
    guint for_members : 1;
    guint shortens_referrer : 1;
    WpProof proof : 2;
} WpPageFacts;

/* What a page is called in lists. */
typedef enum {
    WP_LABEL_TITLE,
    WP_LABEL_HEADING, /* other pages have its title */
    WP_LABEL_PATH,    /* most do, and no heading tells it from them */
} WpLabel;

typedef struct {
    /* A list reads the fields up to the facts' title for dozens of pages, so they lie together. */
    guint32 label_hash;
    guint32 popularity;   /* what ranking makes of its arrivals: see wp_map_set_arrivals */
    WpPageId merged_into; /* found by a survey, as are `linked`, `is_everywhere`, `auxiliary`, `label` and
                             `cited_by` */
    guint8 secrecy;   /* the clearance needed to see it: its WpVisibility, or one more for what is no page */
    guint linked : 1; /* a stranger can get here from the home page, the sitemap or an open prefix */
    guint is_everywhere : 1;   /* so many pages link to it that it is part of the site's boilerplate */
    guint barred : 1;          /* by the owner or robots.txt, or for want of one */
    guint awaits_outsider : 1; /* the crawler may have been let in by its address */
    guint among_members : 1;
    guint is_popular : 1;
    guint unsaved : 1;
    guint scope_length : 12;
    guint fingerprint_secrecy : 2;
    WpAuxiliary auxiliary : 3;
    WpLabel label : 2;
    guint8 marks;          /* WpMarks */
    _Atomic guint16 holds; /* see wp_map_withhold */
    WpPageFacts facts;
    WpLinks links;
    guint32 arrivals;         /* clicks that led here, other than in the panel */
    guint32 arrival_visitors; /* who made them; an address is one a day */
    /* Of the pages whose main content links here, those with the fewest links. */
    WpPageId cited_by[WP_REMEMBERED_CITERS];
    guint32 fingerprint; /* of all that a study takes from it, but for learned links */
} WpPage;

void wp_page_facts_clear(WpPageFacts *facts);
/* Its title; its heading where the site repeats that title; or else its path. */
const char *wp_page_label(const WpPage *page);

/* Whether a reader could not tell the two apart in a list. */
static inline gboolean wp_pages_are_namesakes(const WpPage *one, const WpPage *other) {
    return one->label_hash == other->label_hash && g_str_equal(wp_page_label(one), wp_page_label(other));
}

static inline WpScope wp_page_scope(const WpPage *page) {
    return (WpScope){page->facts.path, page->scope_length};
}

/* The page, if it is on the same site as `from`. */
static inline WpPage *wp_if_same_site(const WpPage *from, WpPage *page) {
    return page && page->facts.site == from->facts.site ? page : NULL;
}

WpVisibility wp_visibility_of(const WpPage *page);
const char *wp_visibility_name(WpVisibility visibility);

/* Its class, were it not excluded. */
WpVisibility wp_class_by_access(const WpPage *page);
/* The same, with this in place of its `linked`. */
WpVisibility wp_class_if_linked(const WpPage *page, gboolean is_linked);

/* Whether a stranger is given this page or redirect, and may pass on what it says. */
gboolean wp_page_is_open_to_strangers(const WpPage *page);
/* It would be open to strangers, had an outsider been served it. */
gboolean wp_page_lacks_only_proof(const WpPage *page);
/* Whether its links make pages reachable. One refusal of the home page must not hide a whole site. */
gboolean wp_page_passes_on_links(const WpPage *page);

/* Sets the page's `secrecy`, `label_hash` and fingerprint, and brings its site's sums into line. */
void wp_page_set_class(WpPage *page, WpMapSite *site);

/* The clicks that have led to the site's pages of this class and the more open ones. */
guint64 wp_map_site_arrivals(const WpMapSite *site, WpVisibility clearance);
guint64 wp_map_site_popularity(const WpMapSite *site, WpVisibility clearance);

/* Differs whenever those pages, their text or their written links do. 0 if they need no study. */
guint64 wp_map_site_fingerprint(const WpMapSite *site, WpVisibility clearance);
