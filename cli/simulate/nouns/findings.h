/* cli/simulate/nouns/findings.h: what the noun experiment found, as JSON and as figures for people. */
#pragma once
#include "cli/simulate/figures.h"
#include "core/experiments/nouns/arms.h"

typedef struct {
    WpNounPlan plan;
    WpBonuses bonuses;
    const GArray *table_stages, *word_stages; /* of guint; each is among the plan's */
    const GPtrArray *missing;                 /* of char *: the paper's words that the nouns lack */
    WpNounArm shown;                          /* whose ten and searches are given */
    WpNounOutcome outcomes[WP_NOUN_ARMS];     /* without stages for an arm that was not run */
} WpNounFindings;

json_t *wp_noun_findings_json(const WpNounFindings *findings);
void wp_noun_findings_draw(const WpNounFindings *findings, WpFigures *figures);
