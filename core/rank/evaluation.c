#include "core/rank/evaluation.h"

#include <math.h>

#define Z_95 1.96
#define LONGEST_MICROSECONDS 10000

/* Sums over visits, for the ratio of two of their counts. */
typedef struct {
    double visits, hits, tries, hits_squared, tries_squared, products;
} Ratio;

static void ratio_add(Ratio *ratio, double hits, double tries) {
    ratio->visits++;
    ratio->hits += hits;
    ratio->tries += tries;
    ratio->hits_squared += hits * hits;
    ratio->tries_squared += tries * tries;
    ratio->products += hits * tries;
}

static WpEstimate ratio_estimate(const Ratio *ratio) {
    if (ratio->tries == 0)
        return (WpEstimate){0};
    double value = ratio->hits / ratio->tries;
    double residues =
        ratio->hits_squared - 2 * value * ratio->products + value * value * ratio->tries_squared;
    if (residues < 1e-9) /* visits that all agree prove little if they are few: the rule of three */
        return (WpEstimate){value, 3 / ratio->visits};
    double variance = residues * ratio->visits / MAX(1, ratio->visits - 1);
    return (WpEstimate){value, Z_95 * sqrt(variance) / ratio->tries};
}

typedef struct {
    const WpMap *map;
    const WpRankSettings *settings;
    gint64 (*clock)(void);
    Ratio next, shortcut, saved;
    guint *durations; /* lists by the microseconds that they took */
    guint64 lists;
} Trial;

static void walk(Trial *trial, const WpPageId *path, guint length) {
    /* So that a visit's cost follows its length, however long it is. */
    g_autoptr(GHashTable) last_place = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < length; i++)
        g_hash_table_insert(last_place, wp_map_resolve(trial->map, path[i]), GUINT_TO_POINTER(i));
    guint next_hits = 0;
    guint shortcut_hits = 0;
    guint jumps = 0;
    for (guint step = 0, ideal_reader = 0; step + 1 < length; step++) {
        WpLeaders list;
        gint64 start = trial->clock();
        wp_suggest(&list, trial->map, trial->settings, &WP_AUDIENCE_OWNER,
                   &(WpReader){.trail = path, .length = step + 1});
        gint64 duration = trial->clock() - start;
        trial->durations[MIN(duration, LONGEST_MICROSECONDS)]++;
        trial->lists++;
        guint furthest = step + 1;
        for (guint i = 0; i < list.count; i++) {
            guint place = GPOINTER_TO_UINT(g_hash_table_lookup(last_place, list.items[i].page));
            furthest = MAX(furthest, place);
        }
        next_hits += wp_leaders_have(&list, wp_map_resolve(trial->map, path[step + 1]));
        shortcut_hits += furthest > step + 1;
        if (step == ideal_reader) {
            ideal_reader = furthest;
            jumps++;
        }
    }
    ratio_add(&trial->next, next_hits, length - 1);
    ratio_add(&trial->shortcut, shortcut_hits, length - 2);
    ratio_add(&trial->saved, length - 1 - jumps, 1);
}

WpScores wp_evaluate(const WpMap *map, const WpRankSettings *settings, const GPtrArray *paths,
                     gint64 (*clock)(void)) {
    g_autofree guint *durations = g_new0(guint, LONGEST_MICROSECONDS + 1);
    Trial trial = {.map = map, .settings = settings, .clock = clock, .durations = durations};
    for (guint i = 0; i < paths->len; i++) {
        const GArray *path = paths->pdata[i];
        walk(&trial, (const WpPageId *)(void *)path->data, path->len);
    }
    guint percentile = 0;
    for (guint64 faster = durations[0]; faster * 100 < trial.lists * 99;)
        faster += durations[++percentile];
    return (WpScores){ratio_estimate(&trial.next), ratio_estimate(&trial.shortcut),
                      ratio_estimate(&trial.saved), percentile};
}
