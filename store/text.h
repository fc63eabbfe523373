/* store/text.h: asks the text index. A query is always plain words, never FTS5's syntax. */
#pragma once
#include "core/search/keywords.h"
#include "core/search/results.h"
#include "store/store.h"

#define WP_QUERY_MAX_BYTES 1000

/* Every stored page that holds any of the first WP_QUERY_WORDS words, as WpMatch. */
GArray *wp_store_match(WpStore *store, const char *words, GError **error);

/* Sets each note to a passage around the words, or else to the start of the page's text. */
gboolean wp_store_add_snippets(WpStore *store, const char *words, WpResults *listing, GError **error);
