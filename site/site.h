/* site/site.h: one site's service. Readers reach it by four calls: panel, record, suggest and search. A
 * forward proxy has one too, which stands for every host.
 * Threads: any. No call waits for a disk. */
#pragma once
#include <stdatomic.h>

#include "core/rank/suggest.h"
#include "ingest/inspector.h"
#include "site/intake.h"
#include "site/panel_cache.h"
#include "site/scan_budget.h"
#include "site/search_thread.h"
#include "site/settings.h"

/* A forward proxy's own origin. The proxy answers it, so no site can take it over through DNS. */
#define WP_OWN_HOST "wornpath.internal"

/* What all the sites of a server share. */
typedef struct {
    WpIntake *intake;
    _Atomic(WpLearner *) learner;
    /* NULL until the store has opened. */
    _Atomic(WpInspector *) inspector;
    _Atomic(WpSearchThread *) search;
} WpServices;

typedef struct {
    const WpSettings *settings;
    WpServices *services;
    WpUrl home, origin;      /* the readers' address, and the server behind it; a forward proxy has neither */
    gboolean in_script_mode; /* then it has no `origin` */
    char *folder;            /* it bounds the site, and holds WP_ENDPOINT_FOLDER */
    /* What is kept of pages comes from readers' own traffic, so it is a record of browsing, which they may
     * decline. */
    gboolean records_browsing;
    GPtrArray *partners; /* of WpSite: their public pages may be shown here */
    guint64 trail_salt;  /* keeps a reader's trail here from those on sites that are no partners */
    WpTemplates *templates;
    WpTrust *trust;
    _Atomic(WpCrawler *) crawler; /* NULL until the store has opened, or if nothing is crawled */
    atomic_bool crawler_has_begun, has_told_of_outsider;
    gboolean has_been_judged; /* for text, after its first round; the main thread's own */
} WpSite;

/* See proxy/context/outsiders.h. */
typedef enum {
    WP_FROM_INSIDE,
    WP_FROM_UNKNOWN, /* treated as an outsider, but proves nothing */
    WP_FROM_OUTSIDE,
} WpWhence;

/* Who asks a site, and at which address. The text is the request's. */
typedef struct {
    WpSite *site;
    const char *origin; /* as this reader addresses the site, in WpUrl's form */
    const char
        *stored_origin; /* as the store knows it; NULL on a forward proxy's own pages, which show all sites */
    const char *host;   /* the authority that the request names; may be NULL */
    WpAddress address;  /* behind any trusted front proxies */
    const char *user_agent, *user; /* either may be NULL */
    WpWhence whence;
    gboolean
        is_hidden; /* by a front proxy; inside only by this site's settings, which do not bind a partner */
    gboolean is_local;   /* the connection comes from this machine */
    gboolean names_site; /* Host is the site's, or this machine's */
    gboolean is_member;  /* the site has said that this reader is signed in */
    gboolean declines;   /* they ask not to be tracked */
} WpReader;

/* What a page's Content-Security-Policy lets the panel use. */
typedef struct {
    gboolean script; /* from the page's origin, with requests to it */
    gboolean linked_style, inline_style;
    gboolean form;
    gboolean foreign_frame;
    gboolean speculation_rules; /* inline */
} WpAllowed;

typedef struct {
    const WpUrl *url;   /* empty for a page that is never stored */
    const char *target; /* as it was asked for */
    WpAllowed allowed;
    gint64 now; /* monotonic milliseconds */
} WpPanelRequest;

/* Why a site gives no panel at an address, whatever the page is like. */
typedef enum {
    WP_NO_PANEL_NONE,
    WP_NO_PANEL_SWITCHED_OFF, /* by a control */
    WP_NO_PANEL_OTHER_SITE,   /* a single-page app may move into the folder of a site within this one */
    WP_NO_PANEL_MODE,
    WP_NO_PANEL_NOTHING_PUBLIC, /* in script mode */
} WpNoPanel;

/* Under the map's lock. */
WpNoPanel wp_site_no_panel(const WpReader *reader, const WpMap *map, const char *path);

/* A page's panel, the same for every reader. It lasts until the next call with this cache. */
const WpPanel *wp_site_panel(const WpReader *reader, const WpPanelRequest *request, WpPanelCache *cache);

/* The panel for a page that the site says is missing. It is never cached; the caller frees it. May be NULL.
 */
GString *wp_site_panel_for_missing(const WpReader *reader, const WpPanelRequest *request,
                                   WpScanBudget *budget);

/* Gives the learner an action of this reader, now. Takes its addresses and its search, which needs only the
 * query. */
void wp_site_record(const WpReader *reader, WpAction *action);

/* The reader has met a missing page. It counts for a broken link on the referrer, which may be NULL. In
 * script mode that is only the reader's word, so the crawler looks for itself. */
void wp_site_record_miss(const WpReader *reader, const WpUrl *missing, const char *referrer);
/* The wp_validators_digest of a public page's copy; 0 if any response may still say something new of it. */
guint32 wp_site_known_validators(const WpReader *reader, const WpUrl *url);
/* Whether the crawler found this page missing, though the site does not say so. A view of it is a miss. */
gboolean wp_site_knows_soft_404(const WpSite *site, const WpUrl *url);

/* Whether the path that this reader asks for holds a session id, which its page's address lacks. */
gboolean wp_reader_has_session_id(const WpReader *reader, const char *path);

typedef enum {
    WP_LIST_FOR_PAGE,
    WP_LIST_FOR_FRAME,        /* leaves out what the page itself may show */
    WP_LIST_FOR_MISSING_PAGE, /* holds the pages probably meant */
} WpListPurpose;

/* The links for this reader's trail. FALSE if they are to have no panel at that address. `referrer`, or
 * NULL, is where they have just clicked, which the learner may not have heard yet. */
gboolean wp_site_suggest(const WpReader *reader, const char *address, const char *referrer,
                         WpListPurpose purpose, WpPanelCache *cache, WpScanBudget *budget,
                         WpListing *listing);

/* The task brings the words and options, and gets what this reader may see. */
WpSearchAdmission wp_site_search(const WpReader *reader, WpSearchTask *task);

/* A page's address, absolute or a path, as a URL on the stored origin. FALSE, with `url` empty, for NULL, for
 * one that is never stored, for a search, and for another site's. */
gboolean wp_reader_page_url(const WpReader *reader, const char *text, WpUrl *url);
/* The same, but it may also be on a site from which a click to this one counts. */
gboolean wp_reader_referrer_url(const WpReader *reader, const char *text, WpUrl *url);
/* For WpAction's `source`. NULL for a referrer on this site's host, and under a forward proxy. */
char *wp_reader_source(const WpReader *reader, const char *referrer);
/* The words, if the address is that of a search with the site's own search page; else NULL. */
char *wp_reader_site_search(const WpReader *reader, const char *text, gboolean *is_further_page);
/* The absolute address of _wornpath/. */
char *wp_reader_endpoints(const WpReader *reader);

/* The wording for a page whose lang is `tag`. Without one, that of the page at `address`, which may be NULL.
 */
WpWording wp_reader_wording(const WpReader *reader, const char *tag, const char *address);

/* Who may be shown what. Under the map's lock. */
WpAudience wp_reader_audience(const WpReader *reader, const WpMap *map);

/* The same, for a page's list. That of a forward proxy's frame needs `on_page`, and points to it. */
WpAudience wp_reader_list_audience(const WpReader *reader, const WpMap *map, const WpPage *page,
                                   WpAudience *on_page);

/* FALSE for robots, and for readers who decline: nothing of theirs is recorded. */
gboolean wp_reader_is_counted(const WpReader *reader);
/* Whether what this reader is served proves that outsiders may see it, and such proof is needed. */
gboolean wp_reader_can_prove(const WpReader *reader);

static inline WpLiveMap *wp_site_map(const WpSite *site) {
    return wp_learner_map(site->services->learner);
}

/* Whether this origin gets no panel or endpoints, and nothing of it is recorded. */
gboolean wp_site_ignores(const WpSite *site, const char *origin);

void wp_listing_to_views(const WpListing *listing, WpLinkView views[WP_LIST_LENGTH]);
