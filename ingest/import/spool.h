/* ingest/import/spool.h: records of one size in a temporary file that has no name, and their sorting.
 * Errors: the first failure is kept, later calls do nothing, and wp_spool_succeeded reports it. */
#pragma once
#include <glib.h>

typedef struct WpSpool WpSpool;

/* With `compare`, wp_spool_next gives the records in that order; without, as they were added. */
WpSpool *wp_spool_new(gsize record_size, GCompareFunc compare);
void wp_spool_free(WpSpool *spool);

/* Not after the first read. */
void wp_spool_add(WpSpool *spool, const void *record);
guint64 wp_spool_count(const WpSpool *spool);

gboolean wp_spool_next(WpSpool *spool, void *record);
/* From a spool without an order. */
void wp_spool_read(WpSpool *spool, guint64 first, guint count, void *records);

gboolean wp_spool_succeeded(WpSpool *spool, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpSpool, wp_spool_free)
