/* core/text/distance.h: how many slips of the hand lie between two words. */
#pragma once
#include <glib.h>

/* Characters changed, added, dropped, or swapped with the next. Only the first 64 of each word count. */
guint wp_edit_distance(const char *one, const char *other);
