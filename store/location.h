/* store/location.h: what --db names: a file, or a PostgreSQL database by its URL. */
#pragma once
#include <glib.h>

/* Whether it is written as a URL, of whatever scheme. A mistyped one and libpq's "host=..." count too, to be
 * refused: as a file's name, they would show their password. */
gboolean wp_location_is_url(const char *location);

/* Refuses a URL that is not PostgreSQL's, or in which a password could be taken for something else. */
gboolean wp_location_vet(const char *location, GError **error);

/* The location as valid UTF-8 and without any password: the only form that may be printed. */
char *wp_location_shown(const char *location);
