/* core/search/activation/from_words.h: activation that starts at the pages with the query's words. */
#pragma once
#include "core/search/activation/field.h"

/* Appends every match to `found`, as WpFound with its refined score. `onward` gets the pages without the
 * words that readers go on to, best first, with scores below 1. This must be the field's first flow. */
void wp_flow_from_words(WpField *field, WpSearchMethod method, const GArray *matches, GArray *found,
                        GArray *onward);
