/* store/text/passages.h: the part of a page to show as a result. For the files in store/ alone, inside a
 * transaction. */
#pragma once
#include "core/search/matches.h"
#include "core/search/results.h"
#include "store/sql.h"

/* Sets the result's snippet and section. `match` is NULL for a page without the words. */
void wp_add_passage(WpStore *store, const WpTerms *terms, const WpMatch *match, WpResult *result,
                    GStringChunk *memory);
