/* ingest/crawl/batch.h: the crawler's copies on their way to the store, several to a transaction.
 * Threads: those of the store.
 * Errors:  the first failure is kept, and later calls do nothing until it is taken. */
#pragma once
#include "site/learner.h"
#include "store/pages/copies.h"

typedef struct WpBatch WpBatch;

/* With a learner, a copy that withdraws a page takes it out of sight before it is stored. */
WpBatch *wp_batch_new(WpStore *store, WpSiteId site, const char *origin, WpLearner *learner);
void wp_batch_free(WpBatch *batch);

/* Takes the copy, and dates it. */
void wp_batch_put(WpBatch *batch, WpCopy *copy);

/* Notes that the stored copy is still right. */
void wp_batch_confirm(WpBatch *batch, const char *path);

/* As wp_store_get_copy, after all that was put; NULL if there is none. */
WpCopy *wp_batch_get(WpBatch *batch, const char *path);

void wp_batch_flush(WpBatch *batch);
void wp_batch_flush_if_due(WpBatch *batch);

gboolean wp_batch_is_empty(const WpBatch *batch);
gboolean wp_batch_has_failed(const WpBatch *batch);

/* FALSE, with the failure, if there was one. Of the copies that it held, only those that withdraw a
 * page are kept for the next flush. */
gboolean wp_batch_take_failure(WpBatch *batch, GError **error);
