#include "core/insight/comparison_verdict.h"

#include <math.h>

#define RISK_A_MEASURE (0.05 / WP_MEASURES)
/* Makes the intervals tightest, for their number of visitors, at a few thousand. */
#define MIXTURE_VISITORS 50.0
#define MARGIN_SHARE 0.1
#define GROWTH_STEP 1.2
#define GROWTH_STEPS 80

static const struct {
    double spread; /* of one imagined outlier in each arm, so that visitors who all did alike prove little */
    double least_margin, most_margin;
} SCALES[WP_MEASURES] = {
    [WP_MEASURE_PATH] = {5, 0, WP_LONGEST_PATH},
    [WP_MEASURE_BOUNCES] = {1, 0.02, 0.03},
    [WP_MEASURE_GOALS] = {1, 0.005, 0.03},
};

/* Robbins's normal mixture boundary, in standard errors: a random walk ever crosses it with that risk. */
static double boundary(double visitors) {
    double ratio = visitors / MIXTURE_VISITORS;
    return sqrt((1 + 1 / ratio) * log((1 + ratio) / (RISK_A_MEASURE * RISK_A_MEASURE)));
}

static double half_width(const WpComparisonSums *sums, WpMeasure measure) {
    double separate = 0;
    double scatter = 0;
    double visitors = 0;
    double inverse = 0;
    for (const WpArmSums *arm = sums->arms; arm < sums->arms + WP_ARMS; arm++) {
        double own = arm->squares[measure] - arm->total[measure] * arm->total[measure] / arm->visitors +
                     SCALES[measure].spread * SCALES[measure].spread;
        separate += own / (arm->visitors - 1) / arm->visitors;
        scatter += own;
        visitors += arm->visitors;
        inverse += 1 / arm->visitors;
    }
    /* A small arm that has missed the rare cases understates its own variance, but not the pooled one. */
    double pooled = scatter / (visitors - WP_ARMS) * inverse;
    return sqrt(MAX(separate, pooled)) * boundary(1 / inverse);
}

static void set_interval(WpEstimate *estimate, const WpComparisonSums *sums, WpMeasure measure) {
    double difference = estimate->means[WP_ARM_SHOWN] - estimate->means[WP_ARM_WITHHELD];
    double half = half_width(sums, measure);
    estimate->low = difference - half;
    estimate->high = difference + half;
    if (estimate->high < 0)
        estimate->trend = WP_TREND_LOWER;
    else if (estimate->low > 0)
        estimate->trend = WP_TREND_HIGHER;
    else if (estimate->low > -estimate->margin && estimate->high < estimate->margin)
        estimate->trend = WP_TREND_LEVEL;
}

/* Readers who give up have short paths and few bounces too. So those count only while the guard holds: goals,
 * or without goals, the length of paths. */
static WpVerdict decide(const WpEstimate *estimates, gboolean has_goals) {
    WpTrend path = estimates[WP_MEASURE_PATH].trend;
    WpTrend bounces = estimates[WP_MEASURE_BOUNCES].trend;
    WpTrend goals = has_goals ? estimates[WP_MEASURE_GOALS].trend : WP_TREND_LEVEL;
    const WpEstimate *guard = &estimates[has_goals ? WP_MEASURE_GOALS : WP_MEASURE_PATH];
    gboolean is_quicker = has_goals && path == WP_TREND_LOWER;
    if (goals == WP_TREND_HIGHER)
        return WP_VERDICT_HELPS;
    if (goals == WP_TREND_LOWER)
        return WP_VERDICT_HARMS;
    if (guard->low > -guard->margin &&
        (bounces == WP_TREND_LOWER || (is_quicker && bounces != WP_TREND_HIGHER)))
        return WP_VERDICT_HELPS;
    if (guard->high < guard->margin && bounces == WP_TREND_HIGHER && !is_quicker)
        return WP_VERDICT_HARMS;
    if (path == WP_TREND_OPEN || bounces == WP_TREND_OPEN || goals == WP_TREND_OPEN)
        return WP_VERDICT_TOO_EARLY;
    const WpEstimate *length = &estimates[WP_MEASURE_PATH];
    gboolean is_path_alike = length->low > -length->margin && length->high < length->margin;
    return is_path_alike && bounces == WP_TREND_LEVEL ? WP_VERDICT_NO_DIFFERENCE : WP_VERDICT_UNCLEAR;
}

static double smaller_arm(const WpComparisonSums *sums) {
    return MIN(sums->arms[WP_ARM_SHOWN].visitors, sums->arms[WP_ARM_WITHHELD].visitors);
}

WpJudgement wp_comparison_judge(const WpComparisonSums *sums) {
    WpJudgement judgement = {.has_intervals = smaller_arm(sums) >= WP_FEWEST_VISITORS};
    for (WpMeasure measure = 0; measure < WP_MEASURES; measure++) {
        WpEstimate *estimate = &judgement.estimates[measure];
        for (int arm = 0; arm < WP_ARMS; arm++)
            estimate->means[arm] = sums->arms[arm].total[measure] / MAX(sums->arms[arm].visitors, 1);
        estimate->margin = CLAMP(MARGIN_SHARE * estimate->means[WP_ARM_WITHHELD],
                                 SCALES[measure].least_margin, SCALES[measure].most_margin);
        if (judgement.has_intervals)
            set_interval(estimate, sums, measure);
    }
    if (judgement.has_intervals)
        judgement.verdict = decide(judgement.estimates, sums->has_goals);
    return judgement;
}

double wp_comparison_growth_needed(const WpComparisonSums *sums) {
    WpComparisonSums grown = *sums;
    for (int steps = 0; smaller_arm(sums) >= WP_FEWEST_VISITORS && steps < GROWTH_STEPS; steps++) {
        if (wp_comparison_judge(&grown).verdict != WP_VERDICT_TOO_EARLY)
            return pow(GROWTH_STEP, steps);
        for (WpArmSums *arm = grown.arms; arm < grown.arms + WP_ARMS; arm++) {
            arm->visitors *= GROWTH_STEP;
            for (int measure = 0; measure < WP_MEASURES; measure++) {
                arm->total[measure] *= GROWTH_STEP;
                arm->squares[measure] *= GROWTH_STEP;
            }
        }
    }
    return 0;
}
