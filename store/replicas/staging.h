/* store/replicas/staging.h: where replicas' sightings wait until they can enter the log in the order in which
 * they happened. For the files in store/ alone, inside a writing transaction. Times are microseconds by the
 * database's clock. */
#pragma once
#include "core/learn/sighting.h"
#include "store/sql.h"

/* As they are staged; these two need no transaction. */
GBytes *wp_sightings_pack(const WpSighting *sightings, guint count, gint64 clock_offset);
void wp_sightings_unpack(GBytes *bytes, GArray *sightings);

/* The sightings are signed, and in the order of their stamps. Their clients are left out. */
void wp_staging_put(WpStore *store, const WpSighting *sightings, guint count, gint64 clock_offset);

/* Moves the earliest of those up to `through` into the empty `taken`, in order. TRUE if more may be due. */
gboolean wp_staging_take(WpStore *store, gint64 through, gint64 now, GArray *taken);

/* Drops what names a page of the site under `path`, or with `only_it` at `path`. */
void wp_staging_forget(WpStore *store, WpSiteId site, const char *path, gboolean only_it);
