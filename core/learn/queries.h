/* core/learn/queries.h: when two queries are the same. Queries are valid UTF-8. */
#pragma once
#include <glib.h>

#define WP_KEPT_QUERY_CHARACTERS 200

/* Equal for queries with the same words, whatever their case, accents, punctuation and order. 0 if there is
 * no word. */
guint64 wp_query_digest(const char *query);

/* As the owner is shown it: in lower case, with single spaces, no control characters, and cut if long. */
char *wp_query_as_kept(const char *query);
