/* core/study/kin.h: each page's best written links, and its related pages. The work for one page has a bound,
 * whatever the size of the site. */
#pragma once
#include "core/stop.h"
#include "core/study/circle.h"

/* Fills in the kin of `pages`, which have their ranks already. All arrays go by the circle's numbers. */
void wp_find_kin(const WpCircle *circle, const WpSparse *terms, const WpMeaning *meanings,
                 WpStudiedPage *pages, const WpStop *stop);
