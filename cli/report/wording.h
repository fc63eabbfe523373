/* cli/report/wording.h: puts the API's findings into words, for the terminal and for the report's page. */
#pragma once
#include <jansson.h>

#include "templates/report.h"

/* `answer` has the findings' lists, `overview`, and `comparison`. It and `site` outlive the report. */
WpReport wp_word_report(const json_t *answer, const char *site);
void wp_report_clear(WpReport *report);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpReport, wp_report_clear)
