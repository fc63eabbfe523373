/* core/search/snippet.h: text for a result, with the query's words marked. */
#pragma once
#include "core/search/results.h"
#include "core/search/terms.h"

/* `text` outlives the result. */
WpMarkedText wp_mark_words(const WpTerms *terms, const char *text);

/* A few lines of `passage` around its word number `place`, kept in `memory`. It says by an ellipsis where it
 * begins in mid-sentence or breaks off. */
WpMarkedText wp_cut_snippet(const WpTerms *terms, const char *passage, guint place, GStringChunk *memory);
