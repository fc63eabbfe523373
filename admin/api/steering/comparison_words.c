#include "admin/api/steering/comparison_words.h"

static void append_change(GString *out, WpMeasure measure, const WpEstimate *estimate) {
    double with = estimate->means[WP_ARM_SHOWN];
    double without = estimate->means[WP_ARM_WITHHELD];
    if (measure == WP_MEASURE_PATH)
        g_string_append_printf(out, "a visit takes %.2f pages instead of %.2f", with, without);
    else
        g_string_append_printf(out, "%.1f%% of visits %s instead of %.1f%%", 100 * with,
                               measure == WP_MEASURE_GOALS ? "reach a goal" : "have a bounce", 100 * without);
}

static void append_changes(GString *out, const WpJudgement *judgement) {
    const char *before = "";
    for (int measure = WP_MEASURES - 1; measure >= 0; measure--) {
        const WpEstimate *estimate = &judgement->estimates[measure];
        if (estimate->trend != WP_TREND_LOWER && estimate->trend != WP_TREND_HIGHER)
            continue;
        append_change(g_string_append(out, before), (WpMeasure)measure, estimate);
        before = ", and ";
    }
}

static void append_wait(GString *out, const WpJudgement *judgement, const WpWait *wait) {
    if (!wait)
        g_string_append(out, "it was stopped before it had a verdict");
    else if (!judgement->has_intervals)
        g_string_append_printf(out, "each group needs %d visitors for a first estimate", WP_FEWEST_VISITORS);
    else if (wait->visitors <= 0)
        g_string_append(out, "there is no saying yet how long it will take");
    else
        g_string_append_printf(out, "it may take roughly %.0f more visitors", wait->visitors);
    if (wait && wait->days > 0)
        g_string_append_printf(out, ", or %.0f %s at this pace", wait->days, wait->days > 1 ? "days" : "day");
}

char *wp_comparison_sentence(const WpComparisonSums *sums, const WpJudgement *judgement, const WpWait *wait) {
    static const char *const openings[] = {
        [WP_VERDICT_TOO_EARLY] = "Too early to tell: ",
        [WP_VERDICT_HELPS] = "The panel helps: with it, ",
        [WP_VERDICT_HARMS] = "The panel harms: with it, ",
        [WP_VERDICT_NO_DIFFERENCE] = "No difference to speak of: readers do much the same without the panel",
        [WP_VERDICT_UNCLEAR] = "A difference, but no clear gain or loss: with the panel, ",
    };
    GString *out = g_string_new(openings[judgement->verdict]);
    if (judgement->verdict == WP_VERDICT_TOO_EARLY)
        append_wait(out, judgement, wait);
    else if (judgement->verdict != WP_VERDICT_NO_DIFFERENCE)
        append_changes(out, judgement);
    if (judgement->verdict == WP_VERDICT_UNCLEAR && !sums->has_goals)
        g_string_append(out, "; only goal pages can show whether readers found what they came for");
    double shown = sums->arms[WP_ARM_SHOWN].visitors;
    g_string_append_printf(out, " (%.0f %s had the panel, and %.0f did not).", shown,
                           shown == 1 ? "visitor" : "visitors", sums->arms[WP_ARM_WITHHELD].visitors);
    return g_string_free(out, FALSE);
}
