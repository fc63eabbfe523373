/* ingest/import/import.h: gathers the job's links by page and its bookmarks by folder, and stores
 * them. */
#pragma once
#include "core/network.h"
#include "core/url.h"
#include "ingest/import/job.h"
#include "store/follower.h"

gboolean wp_store_lists(WpImportJob *job, GError **error);

/* Puts the job's new views in order of time, and appends them to the store's log. */

/* `follower` may be NULL; else it learns from the views as they are stored, and the clicks are counted. */
gboolean wp_store_views(WpImportJob *job, const WpImportRun *run, WpFollower *follower, GError **error);

/* Appends what logs, trails, link lists and bookmarks tell to a store's log, where the same
 * code learns from it as from live views. It streams, and remembers what it has read. */

typedef struct {
    const char *const *files;   /* NULL-terminated; "-" is standard input */
    const char *format;         /* NULL: each file's is recognised */
    const WpUrl *site;          /* completes bare paths; NULL: the store's only site, if it has one */
    gboolean is_section;        /* `site` is a [site NAME] section's, so never the site of another folder */
    const char *const *exclude; /* as in WpCrawlSettings */
    void (*on_progress)(guint64 done_bytes, guint64 total_bytes,
                        void *data); /* may be NULL; total 0: unknown */
    void *progress_data;
    const WpNetworks *trusted_proxies; /* whose forwarded addresses are believed; may be NULL */
    const WpFollowPlan *follow; /* if set, the views are also learned from: for `clicks`, and a checkpoint */
} WpImportPlan;

typedef struct {
    const char *reason, *explanation; /* static: a word for scripts, and a phrase for people */
    guint64 count;
    char *first_file;
    guint64 first_line;
} WpImportSkips;

typedef struct {
    guint64 lines, views, clicks, written_links, bookmarks;
    GArray *skipped;    /* of WpImportSkips */
    GPtrArray *remarks; /* of char *: what the owner should know, a line each */
} WpImportSummary;

/* Every file is read before anything is stored, so bad input changes nothing. */
gboolean wp_import(WpStore *store, const WpImportPlan *plan, WpImportSummary *summary, GError **error);
void wp_import_summary_clear(WpImportSummary *summary);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpImportSummary, wp_import_summary_clear)
