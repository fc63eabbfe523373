/* store/following/checkpoint.h: the learned links on disk, as of one event of the log. For the files in
 * store/ alone.
 */
#pragma once
#include "core/map/map.h"
#include "store/sql.h"

typedef struct {
    gint64 saved_through; /* the last event that the weights include */
    gint64 replay_from;   /* the first that trails and the record of who voted need */
} WpCheckpoint;

/* Inside a transaction, into a map that has its pages. */
WpCheckpoint wp_checkpoint_load(WpStore *store, WpMap *map);

/* Writes the map's unsaved pages, unless another process holds the lease or has saved a later state.
 * The lease is then `holder`'s for `lease_seconds`. *saved says whether anything was written. */
gboolean wp_checkpoint_save(WpStore *store, const WpMap *map, WpCheckpoint checkpoint, gint64 holder,
                            guint lease_seconds, gboolean *saved, GError **error);
