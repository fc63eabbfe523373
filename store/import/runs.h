/* store/import/runs.h: one import's turn at the store, and the site that it is for. */
#pragma once
#include "core/url.h"
#include "store/store.h"

/* How far a run has come, as a time, before its first view and after its last. */
#define WP_THROUGH_NOTHING (-1)
#define WP_THROUGH_ALL G_MAXINT64

typedef struct {
    gint64 id;
    WpStore *store; /* must outlast the run */
} WpImportRun;

/* Waits until no other import is storing. The turn ends with wp_import_run_free, or with the process. */
WpImportRun *wp_import_run_begin(WpStore *store, GError **error);
gboolean wp_import_run_finish(WpStore *store, const WpImportRun *run, GError **error);
void wp_import_run_free(WpImportRun *run);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpImportRun, wp_import_run_free)
