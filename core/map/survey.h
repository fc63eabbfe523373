/* core/map/survey.h: what follows from the pages' facts taken together: which pages are one page,
 * which a stranger can reach, and which are linked from everywhere.
 * Threads: making a survey walks the whole map but only reads it, so readers need not wait; applying
 *          it writes, and touches what changed. The map must stay as it is between the two. */
#pragma once
#include "core/map/map.h"

typedef struct WpSurvey WpSurvey;

WpSurvey *wp_survey_make(const WpMap *map);

/* Frees the survey. */
void wp_survey_apply(WpSurvey *survey, WpMap *map);
