/* store/import/stretches.h: lasting fingerprints of the runs of lines that imports have read.
 * Errors: a search that fails finds nothing, and the next wp_store_add_stretches reports it. */
#pragma once
#include "store/import/runs.h"

#define WP_STRETCH_LINES 256

typedef struct {
    gint64 id;
    gint64 through;  /* the views of these lines are stored, or about to be, up to this time */
    guint64 digest;  /* of all its lines */
    guint32 opening; /* of the first */
    guint32 count;
    guint8 tags[WP_STRETCH_LINES]; /* a byte of each line's hash: a run of them tells much, one next to
                                      nothing */
} WpStretch;

/* Who asks. With a `site`, stretches that were read for another site alone are passed over. */
typedef struct {
    WpStore *store;
    const WpImportRun *run;
    WpSiteId site;
} WpStretchSearch;

/* Adds every stretch's opening to a set of direct keys. */
void wp_stretches_load_openings(WpStore *store, GHashTable *openings);

/* Each appends the WpStretch items that it finds. */
void wp_stretches_opening_with(const WpStretchSearch *search, guint32 opening, GArray *found);
void wp_stretches_before(const WpStretchSearch *search, gint64 id, GArray *found);
void wp_stretches_holding(const WpStretchSearch *search, const guint8 *tags, guint count, GArray *found);

/* They count as read as far as the run comes. `only_site` is 0 unless other sites' lines were left out. */
gboolean wp_store_add_stretches(WpStore *store, const WpImportRun *run, WpSiteId only_site,
                                const GArray *stretches, GError **error);
