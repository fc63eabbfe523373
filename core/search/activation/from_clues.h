/* core/search/activation/from_clues.h: activation that starts at clue pages. Each clue spreads alone, and a
 * page keeps the product, so the best pages are near every clue. */
#pragma once
#include "core/search/activation/field.h"

/* Finds how near each node is. The clues are nodes of the field, with `is_clue` set; there is at least one.
 */
void wp_flow_from_clues(WpField *field, WpSearchMethod method, const GPtrArray *clues);

/* After that, either of these. The first appends the nearest pages as WpFound, without the clues. The second
 * raises those of `found` that are near. */
void wp_append_nearest(WpField *field, const GPtrArray *clues, GArray *found);
void wp_raise_nearest(WpField *field, GArray *found);
