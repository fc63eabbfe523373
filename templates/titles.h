/* templates/titles.h: titles without the site's name, which would crowd a list. The panel's script does the
 * same. */
#pragma once
#include <glib.h>

typedef struct {
    const char *text;
    gsize length;
} WpTitle;

/* Cuts from the lengths an ending that begins with a separator, such as " - " or " [", and that more than
 * half of the titles, and at least two, share. No title becomes empty. At most WP_LIST_LENGTH titles. */
void wp_titles_drop_shared_ending(WpTitle *titles, guint count);
