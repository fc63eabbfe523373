/* admin/api/steering/comparison_words.h: a comparison's verdict as one sentence for the owner. */
#pragma once
#include "core/insight/comparison_verdict.h"

/* What a verdict may still take. Each is 0 where it is unknown. */
typedef struct {
    double visitors, days;
} WpWait;

/* `wait` is NULL for a comparison that has stopped. */
char *wp_comparison_sentence(const WpComparisonSums *sums, const WpJudgement *judgement, const WpWait *wait);
