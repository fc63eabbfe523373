#include "core/rank/evaluation.h"

#include <math.h>

#define LONGEST_MICROSECONDS 10000

void wp_ratio_add(WpRatio *ratio, double hits, double tries) {
    ratio->visits++;
    ratio->hits += hits;
    ratio->tries += tries;
    ratio->hits_squared += hits * hits;
    ratio->tries_squared += tries * tries;
    ratio->products += hits * tries;
}

WpEstimate wp_ratio_estimate(const WpRatio *ratio) {
    if (ratio->tries == 0)
        return (WpEstimate){0};
    double value = ratio->hits / ratio->tries;
    double residues =
        ratio->hits_squared - 2 * value * ratio->products + value * value * ratio->tries_squared;
    if (residues < 1e-9) /* visits that all agree prove little if they are few: the rule of three */
        return (WpEstimate){value, 3 / ratio->visits};
    double variance = residues * ratio->visits / MAX(1, ratio->visits - 1);
    return (WpEstimate){value, WP_Z_95 * sqrt(variance) / ratio->tries};
}

typedef struct {
    gint64 (*clock)(void);
    guint lists_taking[LONGEST_MICROSECONDS + 1];
    guint64 lists;
} Timing;

static void make_list(WpTop *list, const WpTrial *trial, const WpRankTrail *reader, Timing *timing) {
    gint64 start = timing ? timing->clock() : 0;
    wp_suggest(list, trial->map, trial->settings, &trial->audience, reader);
    if (!timing)
        return;
    gint64 duration = timing->clock() - start;
    timing->lists_taking[MIN(duration, LONGEST_MICROSECONDS)]++;
    timing->lists++;
}

static WpVisitOutcome walk(const WpTrial *trial, const WpPageId *path, guint length, Timing *timing) {
    /* So that a visit's cost follows its length, however long it is. */
    g_autoptr(GHashTable) last_place = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < length; i++)
        g_hash_table_insert(last_place, wp_map_resolve(trial->map, path[i]), GUINT_TO_POINTER(i));
    guint next_hits = 0;
    guint shortcut_hits = 0;
    guint jumps = 0;
    for (guint step = 0, ideal_reader = 0; step + 1 < length; step++) {
        WpTop list;
        make_list(&list, trial, &(WpRankTrail){.trail = path, .length = step + 1}, timing);
        guint furthest = step + 1;
        for (guint i = 0; i < list.count; i++) {
            guint place = GPOINTER_TO_UINT(g_hash_table_lookup(last_place, list.items[i].page));
            furthest = MAX(furthest, place);
        }
        next_hits += wp_top_has(&list, wp_map_resolve(trial->map, path[step + 1]));
        shortcut_hits += furthest > step + 1;
        if (step == ideal_reader) {
            ideal_reader = furthest;
            jumps++;
        }
    }
    return (WpVisitOutcome){length - 1, next_hits, shortcut_hits, length - 1 - jumps};
}

static GArray *walk_all(const WpTrial *trial, Timing *timing) {
    GArray *outcomes = g_array_sized_new(FALSE, TRUE, sizeof(WpVisitOutcome), trial->paths->len);
    g_array_set_size(outcomes, trial->paths->len);
    for (guint i = 0; i < outcomes->len && wp_watch_tell(trial->watch, i, outcomes->len); i++) {
        const GArray *path = trial->paths->pdata[i];
        g_array_index(outcomes, WpVisitOutcome, i) =
            walk(trial, (const WpPageId *)(void *)path->data, path->len, timing);
    }
    return outcomes;
}

GArray *wp_trial_run(const WpTrial *trial) {
    return walk_all(trial, NULL);
}

WpScores wp_outcomes_gain(const GArray *before, const GArray *after) {
    WpRatio next = {0};
    WpRatio shortcut = {0};
    WpRatio saved = {0};
    for (guint i = 0; i < after->len; i++) {
        WpVisitOutcome was = before ? g_array_index(before, WpVisitOutcome, i) : (WpVisitOutcome){0};
        WpVisitOutcome is = g_array_index(after, WpVisitOutcome, i);
        wp_ratio_add(&next, (double)is.next_hits - was.next_hits, is.clicks);
        wp_ratio_add(&shortcut, (double)is.shortcut_hits - was.shortcut_hits, is.clicks - 1.0);
        wp_ratio_add(&saved, (double)is.clicks_saved - was.clicks_saved, 1);
    }
    return (WpScores){wp_ratio_estimate(&next), wp_ratio_estimate(&shortcut), wp_ratio_estimate(&saved), 0};
}

WpScores wp_outcomes_score(const GArray *outcomes) {
    return wp_outcomes_gain(NULL, outcomes);
}

WpScores wp_evaluate(const WpMap *map, const WpRankSettings *settings, const GPtrArray *paths,
                     gint64 (*clock)(void)) {
    g_autofree Timing *timing = g_new0(Timing, 1);
    timing->clock = clock;
    g_autoptr(GArray) outcomes = walk_all(&(WpTrial){map, settings, WP_AUDIENCE_OWNER, paths, NULL}, timing);
    guint percentile = 0;
    for (guint64 faster = timing->lists_taking[0]; faster * 100 < timing->lists * 99;)
        faster += timing->lists_taking[++percentile];
    WpScores scores = wp_outcomes_score(outcomes);
    scores.list_microseconds = percentile;
    return scores;
}
