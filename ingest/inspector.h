/* ingest/inspector.h: learns from the answers that pass through the proxy, on threads of its own.
 *
 * Forward mode: an anonymous answer becomes the page's copy.
 * Reverse mode: only the crawler's copies make a page public.
 * In both, an answer can withdraw a page at once (refused, missing, redirected, noindex) or have it
 * rechecked.
 *
 * Threads: any. Only wp_inspector_drop_host and wp_inspector_stop wait for a disk. */
#pragma once
#include "ingest/forward_crawler.h"

typedef struct {
    /* Absolute, at the address that readers use; never a never-stored one. NULL only tells of an outsider. */
    char *url;
    guint status;
    gboolean anonymous;   /* the request had no cookie or credentials */
    gboolean to_outsider; /* see proxy/outsiders.h */
    char *content_type, *robots_tag, *referrer_policy, *location; /* header values, or NULL */
    GByteArray *body; /* decompressed HTML of an anonymous 200, perhaps cut at the limit; else NULL */

    /* The rest is filled in on its way. */
    gint64 offered_at; /* monotonic */
    struct {
        gboolean is_listable;
        gboolean has_changed; /* since it last passed */
        guint title;          /* its g_str_hash */
        WpCopy *copy;         /* NULL if it needed no reading */
    } page;                   /* what the body holds */
    gboolean was_public;
    gboolean refuses_outsider; /* in a way that a rule by client address might */
    WpPageId withheld;
} WpRelayed;

typedef struct {
    WpSiteId site; /* reverse mode's site; 0 in forward mode */
    WpLearner *learner;
    WpCrawler *crawler;                /* reverse mode's; may be NULL */
    WpForwardCrawler *forward_crawler; /* forward mode's; may be NULL */
    const char *const *aliases;        /* as in WpDocument */
    const char *const *exclude;        /* as in WpCrawlSettings */
    guint refresh;                     /* likewise */
    WpAddressRules address_rules;
    const WpParseSettings *reading;
    WpFetchPlan fetching; /* whom to trust and where to connect, for a site's robots.txt in forward mode */
} WpInspectorPlan;

typedef struct WpInspector WpInspector;

/* The plan and the store are the threads' until wp_inspector_stop, which finishes what is queued. */
WpInspector *wp_inspector_start(const WpInspectorPlan *plan, WpStore *store);
void wp_inspector_stop(WpInspector *passing);

/* Takes the answer, a g_new0 block with g_malloc strings. FALSE: the queue was full, or
 * `passing` is NULL, and it is dropped. */
gboolean wp_inspector_offer(WpInspector *passing, WpRelayed *answer);
void wp_relayed_free(WpRelayed *answer);

/* Has the store note that reverse mode's site has outsiders. Cheap to repeat. `passing` may be NULL. */
void wp_inspector_note_outsider(WpInspector *passing);

/* As wp_forward_crawler_note_view, if there is such a crawler. `passing` may be NULL. */
void wp_inspector_note_view(WpInspector *passing, const WpUrl *page, const WpUrl *referrer);

/* Stops reading every origin of this host, until readers use it again, and discards what waits for it.
 * Returns once nothing more of it can be stored. `host` is as in wp_url_has_host. */
void wp_inspector_drop_host(WpInspector *passing, const char *host);
