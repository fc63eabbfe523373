/* proxy/relay/etag.h: a page with a panel is not the origin's bytes, so its ETag must be weak. Some origins
 * compare tags to the letter, so ours are marked, and turned back into theirs for revalidation. */
#pragma once
#include <glib.h>

/* "abc" gives W/"abc-wp". NULL for a tag that is weak already. */
char *wp_etag_weaken(const char *etag);

/* An If-None-Match list with our tags restored; NULL if it has none of ours. */
char *wp_etag_restore(const char *list);
