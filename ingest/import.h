/* ingest/import.h: appends what logs, trails, link lists and bookmarks tell to a store's log, where the same
 * code learns from it as from live views. It streams, and remembers what it has read. */
#pragma once
#include "core/url.h"
#include "store/store.h"

typedef struct {
    const char *const *files;   /* NULL-terminated; "-" is standard input */
    const char *format;         /* NULL: each file's is recognised */
    const WpUrl *site;          /* completes bare paths; NULL: the store's only site, if it has one */
    const char *const *exclude; /* as in WpCrawlSettings */
    void (*on_progress)(guint64 done_bytes, guint64 total_bytes,
                        void *data); /* may be NULL; total 0: unknown */
    void *progress_data;
} WpImportPlan;

typedef struct {
    const char *reason; /* static */
    guint64 count;
    char *first_file;
    guint64 first_line;
} WpImportSkips;

typedef struct {
    guint64 lines, views, written_links, bookmarks;
    GArray *skipped;    /* of WpImportSkips */
    GPtrArray *remarks; /* of char *: what the owner should know, a line each */
} WpImportSummary;

gboolean wp_import(WpStore *store, const WpImportPlan *plan, WpImportSummary *summary, GError **error);
void wp_import_summary_clear(WpImportSummary *summary);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpImportSummary, wp_import_summary_clear)
