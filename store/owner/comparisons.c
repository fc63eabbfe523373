#include "store/owner/comparisons.h"

#include <sodium.h>

#include "core/error.h"
#include "store/rows.h"

#define MOST_LISTED 100

gint64 wp_store_start_comparison(WpStore *store, const WpComparison *plan, GError **error) {
    guint8 seed[WP_SEED_BYTES];
    randombytes_buf(seed, sizeof seed);
    wp_sql_begin_writing(store);
    gint64 id = wp_sql_run(store,
                           "INSERT INTO comparison(site, percent, seed, started_at, after_event)"
                           " VALUES (?1, ?2, ?3, ?4, (SELECT coalesce(max(id), 0) FROM event))"
                           " ON CONFLICT DO NOTHING RETURNING id",
                           wp_sql_int(plan->site), wp_sql_int(plan->split.percent),
                           wp_sql_blob(seed, sizeof seed), wp_sql_int(g_get_real_time() / 1000));
    for (guint i = 0; id && i < plan->goals->len; i++) {
        const WpSelector *goal = &g_array_index(plan->goals, WpSelector, i);
        wp_sql_run(store, "INSERT INTO comparison_goal VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING",
                   wp_sql_int(id), wp_sql_text(goal->text), wp_sql_int(goal->glob != NULL));
    }
    if (id)
        wp_rows_announce_controls(store, plan->site);
    if (!wp_sql_end(store, error))
        return 0;
    return id ? id : wp_refuse(error, "a comparison is running on this site already; stop it first");
}

gboolean wp_store_stop_comparison(WpStore *store, const WpComparison *running, GError **error) {
    const WpComparisonSums *sums = &running->sums;
    wp_sql_begin_writing(store);
    gboolean was_running = wp_sql_run(store,
                                      "UPDATE comparison SET stopped_at = ?2, has_goals = ?3, seed = ?4"
                                      " WHERE id = ?1 AND stopped_at IS NULL RETURNING 1",
                                      wp_sql_int(running->id), wp_sql_int(g_get_real_time() / 1000),
                                      wp_sql_int(sums->has_goals), wp_sql_blob(NULL, 0)) != 0;
    for (int arm = 0; was_running && arm < WP_ARMS; arm++)
        for (int measure = 0; measure < WP_MEASURES; measure++)
            wp_sql_run(store, "INSERT INTO comparison_sum VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
                       wp_sql_int(running->id), wp_sql_int(arm), wp_sql_int(measure),
                       wp_sql_int(sums->arms[arm].visitors), wp_sql_real(sums->arms[arm].total[measure]),
                       wp_sql_real(sums->arms[arm].squares[measure]));
    wp_rows_announce_controls(store, running->site);
    return wp_sql_end(store, error);
}

static void read_goals_and_sums(WpStore *store, WpComparison *comparison) {
    WpRows *goals =
        wp_sql(store, "SELECT pages, is_pattern FROM comparison_goal WHERE comparison = ?1 ORDER BY pages",
               wp_sql_int(comparison->id));
    while (wp_sql_row(store, goals)) {
        WpSelector goal = wp_rows_selector(goals, 0);
        g_array_append_val(comparison->goals, goal);
    }
    WpRows *sums = wp_sql(
        store, "SELECT arm, measure, visitors, total, squares FROM comparison_sum WHERE comparison = ?1",
        wp_sql_int(comparison->id));
    while (wp_sql_row(store, sums)) {
        WpArmSums *arm = &comparison->sums.arms[(guint)wp_sql_get_int(sums, 0) % WP_ARMS];
        guint measure = (guint)wp_sql_get_int(sums, 1) % WP_MEASURES;
        arm->visitors = wp_sql_get_real(sums, 2);
        arm->total[measure] = wp_sql_get_real(sums, 3);
        arm->squares[measure] = wp_sql_get_real(sums, 4);
    }
}

static void free_comparison(void *comparison) {
    wp_comparison_free(comparison);
}

GPtrArray *wp_store_comparisons(WpStore *store, WpSiteId site, GError **error) {
    g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(free_comparison);
    wp_sql_begin_reading(store);
    WpRows *rows = wp_sql(
        store,
        "SELECT id, site, percent, seed, after_event, started_at, stopped_at, has_goals FROM comparison"
        " WHERE ?1 IN (0, site) ORDER BY stopped_at IS NOT NULL, id DESC LIMIT ?2",
        wp_sql_int(site), wp_sql_int(MOST_LISTED));
    while (wp_sql_row(store, rows)) {
        WpComparison *comparison = wp_comparison_new();
        comparison->id = wp_sql_get_int(rows, 0);
        comparison->site = (WpSiteId)wp_sql_get_int(rows, 1);
        comparison->split = wp_rows_split(rows, 2);
        comparison->after_event = wp_sql_get_int(rows, 4);
        comparison->started_at = wp_sql_get_int(rows, 5);
        comparison->stopped_at = wp_sql_get_int(rows, 6);
        comparison->sums.has_goals = wp_sql_get_int(rows, 7) != 0;
        read_goals_and_sums(store, comparison);
        g_ptr_array_add(list, comparison);
    }
    return wp_sql_end(store, error) ? g_steal_pointer(&list) : NULL;
}
