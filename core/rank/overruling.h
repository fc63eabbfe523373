/* core/rank/overruling.h: the owner's pins and blocks, which hold under every method. For the files in
 * core/rank/ alone. */
#pragma once
#include "core/rank/asking.h"

/* The asking's `blocks`, for the caller to free. */
GPtrArray *wp_find_blocks(const WpAsking *asking);

/* For an asking that has blocks. */
gboolean wp_is_blocked(const WpAsking *asking, const WpPage *page);

/* Puts the current page's pins first. What no longer fits drops off the end. */
void wp_place_pins(const WpAsking *asking, WpLeaders *list);
