/* store/import/appending.h: what an import adds to the store. Each call is one transaction.
 * Errors: after a failure the pages that were passed may hold ids that were rolled back. */
#pragma once
#include "core/learn/action.h"
#include "store/import/runs.h"

/* An address, with what the store has said of it, so that it is looked up once. */
typedef struct {
    WpUrl url;
    WpPageId id;
    gboolean is_visited;
} WpImportedPage;

typedef struct {
    gint64 time; /* Unix milliseconds, from 0 */
    WpClient client;
    WpImportedPage *page, *referrer; /* the referrer may be NULL */
    guint32 flags;                   /* WpViewFlags */
    gboolean is_miss;                /* no view: the page was not there */
} WpImportedView;

typedef struct {
    gint64 first_event, last_event;
} WpEventSpan;

/* Appends views that are in order of time, and notes that the run has come as far as the last. A page for
 * which there was no room is not `is_visited` afterwards. */
gboolean wp_store_import_views(WpStore *store, const WpImportRun *run, const WpImportedView *views,
                               guint count, WpEventSpan *span, GError **error);

typedef enum {
    WP_LIST_STORED,
    WP_LIST_KNOWN, /* a crawled copy has the page's links */
    WP_LIST_NO_ROOM,
} WpListOutcome;

/* A page's written links, or a bookmark folder. */
typedef struct {
    WpImportedPage *from; /* NULL for a folder */
    guint64 name;         /* a folder's digest */
    GPtrArray *pages;     /* of WpImportedPage, each once */
    WpListOutcome outcome;
    GHashTable
        *held_before; /* the ids of a folder that was imported before, else NULL; the caller's to free */
} WpImportedList;

gboolean wp_store_import_lists(WpStore *store, WpImportedList *const *lists, guint count, GError **error);
