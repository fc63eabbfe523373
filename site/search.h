/* site/search.h: one search from start to end: the text index, then the map, then snippets. */
#pragma once
#include "core/search/activation.h"
#include "core/search/matches.h"
#include "core/search/results.h"
#include "store/store.h"

typedef struct {
    const char *words;
    WpSearchMethod method;
    guint first;         /* results to pass over, for paging */
    gboolean is_typing;  /* the last word may be unfinished */
    gboolean is_literal; /* nothing is corrected */
    WpUrl clues[WP_QUERY_CLUES];
    guint clue_count;
    WpAudience audience;
    char *scope_path;   /* owned: the page whose version or language the results keep to; or NULL */
    const char *origin; /* as in wp_listing_init */
    WpTrace *trace;     /* unless NULL, it is filled; the lender must then keep the map unchanged */
} WpQuery;

/* How to borrow the map, which is not held while the disk is used. */
typedef struct {
    const WpMap *(*borrow)(void *data);
    void (*give_back)(void *data); /* may be NULL */
    void *data;
} WpMapLender;

gboolean wp_search(WpStore *store, const WpMapLender *lender, const WpRankSettings *settings,
                   const WpQuery *query, WpResults *results, GError **error);

void wp_query_clear(WpQuery *query);
