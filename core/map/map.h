/* core/map/map.h: sites, pages and the links between them, in memory.
 * Ownership: the map owns its sites and pages, and takes the facts that it is given.
 * Threads:   any number of readers, or one writer; there is no lock inside. */
#pragma once
#include "core/copy.h"
#include "core/map/controls.h"
#include "core/map/groups.h"
#include "core/map/links.h"
#include "core/map/rules.h"
#include "core/map/study.h"
#include "core/map/visits.h"
#include "core/map/weights.h"
#include "core/robots.h"
#include "core/url.h"

#define WP_SECRECIES 4
#define WP_MOST_DETOURS 4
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
    guint waiting_pages;                /* hidden only because no outsider has been served them */
    gboolean has_outsiders;             /* a client from the public internet has asked it for something */
    guint64 arrivals[WP_SECRECIES];     /* of its pages, by their secrecy */
    guint64 popularity[WP_SECRECIES];   /* likewise */
    WpPageId popular[WP_POPULAR_PAGES]; /* those with the most, in no order */
    guint32 popular_bar;                /* none of them has less */
    guint64 imprints[WP_SECRECIES];     /* the sums of its pages' */
    WpStudy *studies[WP_CIRCLES];       /* either may be NULL */
    WpControls *controls;               /* NULL while the owner has set none */
    WpFit fit;
} WpMapSite;

/* The part of an origin that belongs to a site. */
typedef struct {
    char *folder;
    gsize length;
    WpMapSite *site;
} WpSiteFolder;

typedef struct {
    guint32 to : 31;
    guint32 in_main : 1;
} WpWrittenLink;

/* What the store knows of a page; the fields that WpCopy has too mean the same. */
typedef struct {
    WpPageId id;
    WpSiteId site;
    char *path, *spelling, *title;
    char *linked_as; /* the index.html by which a link or redirect names it; or NULL */
    WpWrittenLink *written;
    guint32 written_count;
    guint32 words;    /* in its main content */
    char language[4]; /* as it declares, such as "de"; or "" */
    guint32 digest;   /* differs when its text or links do */
    WpPageId target;
    WpCopyKind kind : 8;
    guint visited : 1;
    guint in_sitemap : 1;
    guint noindex : 1;
    guint for_members : 1;
    guint shortens_referrer : 1;
    WpProof proof : 2;
} WpPageFacts;

typedef struct {
    /* Ranking reads the fields up to the facts' site for thousands of pages a list, so they lie together. */
    guint32 popularity;        /* what ranking makes of its arrivals: see wp_map_set_arrivals */
    WpPageId merged_into;      /* found by a survey, as are `linked`, `is_everywhere` and `cited_by` */
    guint8 secrecy;            /* the clearance needed to see it: see core/map/visibility.h */
    guint linked : 1;          /* a stranger can get here from the home page, the sitemap or an open prefix */
    guint is_everywhere : 1;   /* so many pages link to it that it is part of the site's furniture */
    guint barred : 1;          /* by the owner or robots.txt, or for want of one */
    guint awaits_outsider : 1; /* the crawler may have been let in by its address */
    guint among_members : 1;
    guint is_popular : 1;
    guint unsaved : 1;
    guint scope_length : 12;
    guint imprint_secrecy : 2;
    guint8 marks;          /* WpMarks */
    _Atomic guint16 holds; /* see wp_map_withhold */
    WpPageFacts facts;
    WpLinks links;
    guint32 arrivals;         /* clicks that led here, other than in the panel */
    guint32 arrival_visitors; /* who made them; an address is one a day */
    /* Of the pages whose main content links here, those with the fewest links. */
    WpPageId cited_by[WP_REMEMBERED_CITERS];
    guint32 imprint; /* of all that a study takes from it, but for learned links */
} WpPage;

/* A page's site and secrecy again, packed closely, for summing over links without fetching their pages. */
typedef struct {
    guint32 site : 29;
    guint32 is_excluded : 1;
    guint32 secrecy : 2;
} WpGate;

/* Tells whether something made from a map is still right. */
typedef struct {
    gint64 version;      /* differs after every change */
    gint64 restrictions; /* and this after one that may take something out of sight */
} WpMapStamp;

typedef struct {
    const WpOwnerRules *rules; /* for the sites that have none of their own */
    const WpSiteRules *site_rules;
    guint site_rule_count;
    GPtrArray *sites;    /* by id, with gaps */
    GPtrArray *pages;    /* by id, with gaps: only pages that were visited or read are here */
    GArray *gates;       /* WpGate by page id */
    GHashTable *origins; /* by each origin that a site has had: a GArray of WpSiteFolder, longest first */
    GArray *unsaved;     /* ids of the pages whose learned part changed since the last checkpoint */
    WpVisits *visits;    /* NULL unless a method needs them */
    _Atomic gint64 version, restrictions; /* as in WpMapStamp */
    _Atomic guint holds;                  /* the sum of its pages' */
    guint forgotten;                      /* pages that the store has lost since this map was loaded */
    guint min_visitors;                   /* as `rules`; it is set before anything is learned or loaded */
    gboolean has_new_origins;             /* since the sites were last matched with their rules */
    gboolean needs_survey;
    gboolean has_lost_pages; /* learned links may lead nowhere until the next survey */
} WpMap;

/* The rules outlive the map. */
WpMap *wp_map_new(const WpOwnerRules *rules);
void wp_map_free(WpMap *map);

/* The rules outlive the map. They also hold for sites and origins that come later. */
void wp_map_set_site_rules(WpMap *map, const WpSiteRules *rules, guint count);

/* Adds or updates a site; `robots` is taken. No address finds it until all its origins are added anew. */
void wp_map_put_site(WpMap *map, WpSiteId id, const char *origin, const char *home, WpRobots *robots);
/* `folder` ends with a slash; "/" fits every path. */
void wp_map_add_origin(WpMap *map, WpSiteId id, const char *origin, const char *folder);
/* After the last origin, and before anyone reads the map: gives each site the rules whose home finds it. */
void wp_map_match_rules(WpMap *map);
void wp_map_note_outsiders(WpMap *map, WpSiteId id);

/* Takes the fit's groups, for a site that the map has. */
void wp_map_put_fit(WpMap *map, WpSiteId id, WpFit *fit);

/* Takes the study, which may be NULL. */
void wp_map_put_study(WpMap *map, WpSiteId id, guint circle, WpStudy *study);

/* New controls for a site that the map has, which may be NULL. Matching them against every page takes long,
 * and only reads, so it is a step of its own; nothing may change the map between the two. The second takes
 * the controls and the marks. */
guint8 *wp_map_match_controls(const WpMap *map, WpSiteId id, const WpControls *controls);
void wp_map_put_controls(WpMap *map, WpSiteId id, WpControls *controls, guint8 *marks);

/* Adds or updates a page of a site that the map has. */
WpPage *wp_map_put_page(WpMap *map, WpPageFacts *facts);
void wp_map_remove_page(WpMap *map, WpPageId id);
void wp_page_facts_clear(WpPageFacts *facts);

/* Hides a page that has turned private until the store, and so the map, says so too. Each hold needs its own
 * release. Unlike every other change, a reader of the map may make this one. */
void wp_map_withhold(const WpMap *map, WpPageId id);
void wp_map_release(const WpMap *map, WpPageId id);

static inline WpMapStamp wp_map_stamp(const WpMap *map) {
    return (WpMapStamp){map->version, map->restrictions};
}

static inline WpMapSite *wp_map_site(const WpMap *map, WpSiteId id) {
    return id < map->sites->len ? map->sites->pdata[id] : NULL;
}

static inline WpPage *wp_map_page(const WpMap *map, WpPageId id) {
    return id < map->pages->len ? map->pages->pdata[id] : NULL;
}

static inline WpScope wp_page_scope(const WpPage *page) {
    return (WpScope){page->facts.path, page->scope_length};
}

/* The page that `id` stands for, after merging. */
static inline WpPage *wp_map_resolve(const WpMap *map, WpPageId id) {
    WpPage *page = wp_map_page(map, id);
    return page && page->merged_into ? wp_map_page(map, page->merged_into) : page;
}

/* The page, if it is on the same site as `from`. */
static inline WpPage *wp_if_same_site(const WpPage *from, WpPage *page) {
    return page && page->facts.site == from->facts.site ? page : NULL;
}

/* Where a reader who follows a link to `id` ends up: also through redirects within the site that merge
 * nothing. */
static inline WpPage *wp_map_destination(const WpMap *map, WpPageId id) {
    WpPage *page = wp_map_resolve(map, id);
    for (int hops = 0; page && (page->facts.kind == WP_COPY_DETOUR || page->facts.kind == WP_COPY_MOVED) &&
                       hops < WP_MOST_DETOURS;
         hops++)
        page = wp_if_same_site(page, wp_map_resolve(map, page->facts.target));
    return page;
}

/* NULL unless there is exactly one. */
WpMapSite *wp_map_only_site(const WpMap *map);
/* Of the sites on the address's origin, the one with the longest folder that fits its path. */
WpMapSite *wp_map_find_site(const WpMap *map, const WpUrl *url);
/* The page at this very address, before merging. */
WpPage *wp_map_find_exact(const WpMap *map, const WpUrl *url);
WpPage *wp_map_find(const WpMap *map, const WpUrl *url);

/* A page's absolute address, on `origin` if that is not NULL. */
void wp_map_append_url(const WpMap *map, const WpPage *page, const char *origin, GString *out);
/* Its title, or else its path. */
const char *wp_page_label(const WpPage *page);

/* The learned link from a page to another, made if need be. */
WpLink *wp_map_link(WpMap *map, WpPage *from, WpPageId to);
/* Sets `written` on the page's learned links afresh. */
void wp_map_mark_written(const WpMap *map, WpPage *page);

/* The site's own settings, or else `usual`. */
static inline const WpLearnSettings *wp_map_learn_settings(const WpMap *map, WpSiteId id,
                                                           const WpLearnSettings *usual) {
    const WpMapSite *site = wp_map_site(map, id);
    return site && site->learn ? site->learn : usual;
}

/* The site's own, or else the map's. */
static inline guint wp_map_min_visitors(const WpMap *map, WpSiteId id) {
    const WpLearnSettings *own = wp_map_learn_settings(map, id, NULL);
    return own ? own->min_visitors : map->min_visitors;
}

/* Where one visitor is enough to teach a site, as under `try`, their repeats count too. */
static inline gboolean wp_map_counts_repeats(const WpMap *map, WpSiteId id) {
    return wp_map_min_visitors(map, id) <= 1;
}

/* The page's popularity is then its visitors, once they are enough; or its arrivals, if repeats count. */
void wp_map_set_arrivals(WpMap *map, WpPage *page, guint32 arrivals, guint32 visitors);

void wp_map_mark_unsaved(WpMap *map, WpPage *page);
void wp_map_mark_all_saved(WpMap *map);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpMap, wp_map_free)
