/* store/totals/rolling_up.c: summing days into longer spans. */
#include <string.h>

#include "core/arrays.h"
#include "core/calendar.h"
#include "store/time_zone.h"
#include "store/totals/blocks.h"

/* A long span is summed in slices of about this much of its parts, so that it needs little memory. */
#define SLICE_BYTES 1000000
#define SLICE_ROWS 100000

typedef struct {
    WpStore *store;
    const WpStop *stop;
    WpSpan span;
    GArray *parts;                /* WpSpan, of the level below */
    GArray *blocks[WP_SUM_KINDS]; /* what it comes to */
    GHashTable *sites;            /* by page */
    GArray *leaders;              /* Leader */
} Sum;

static void sum_clear(Sum *sum) {
    g_clear_pointer(&sum->parts, g_array_unref);
    for (int kind = 0; kind < WP_SUM_KINDS; kind++)
        g_clear_pointer(&sum->blocks[kind], g_array_unref);
    g_clear_pointer(&sum->sites, g_hash_table_unref);
    g_clear_pointer(&sum->leaders, g_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sum, sum_clear)

/* The highest first key of each slice, as guint32. */
static GArray *slice(const Sum *sum, WpSumKind kind, guint level) {
    GArray *ends = g_array_new(FALSE, FALSE, sizeof(guint32));
    WpRows *rows =
        wp_sql(sum->store,
               "SELECT high, size FROM total WHERE kind = ?1 AND level = ?2 AND day BETWEEN ?3 AND ?4"
               " ORDER BY high",
               kind, level, sum->span.first, wp_span_last(sum->span));
    guint32 end = 0;
    for (gint64 size = 0; wp_sql_row(sum->store, rows);) {
        guint32 high = (guint32)wp_sql_get_int(rows, 0);
        if (size >= SLICE_BYTES && high > end) {
            g_array_append_val(ends, end);
            size = 0;
        }
        size += wp_sql_get_int(rows, 1);
        end = high;
    }
    return end ? g_array_append_val(ends, end) : ends;
}

static WpScan scan_of_slice(WpSumKind kind, const GArray *ends, guint index, WpTakeSumRow take, void *data) {
    return (WpScan){kind, index ? g_array_index(ends, guint32, index - 1) + 1 : 0,
                    g_array_index(ends, guint32, index), .take = take, .data = data};
}

/* The leading shortcuts, and their ways. */

typedef struct {
    WpSiteId site;
    gint64 score, readers;
    guint32 key[2];
} Leader;

static int best_first(const void *left, const void *right) {
    const Leader *a = left;
    const Leader *b = right;
    return a->site != b->site ? WP_COMPARE(a->site, b->site) : WP_COMPARE(b->score, a->score);
}

static void keep_best(GArray *leaders) {
    const guint most = WP_LEADING_SHORTCUTS;
    g_array_sort(leaders, best_first);
    guint kept = 0;
    for (guint i = 0; i < leaders->len; i++) {
        Leader leader = g_array_index(leaders, Leader, i);
        if (kept < most || g_array_index(leaders, Leader, kept - most).site != leader.site)
            g_array_index(leaders, Leader, kept++) = leader;
    }
    g_array_set_size(leaders, kept);
}

/* One reader's long way saves much, but advises nothing until others take it. */
#define SCORE_OF_SEVERAL ((gint64)1 << 48)

static void note_leaders(Sum *sum, const WpSumTable *shortcuts) {
    /* By site, the score to beat. */
    g_autoptr(WpSumTable) bars = wp_sum_table_new((WpSumShape){.keys = 1, .counts = 1});
    guint room = 0;
    for (guint row = 0; row < shortcuts->length; row++) {
        if (sum->leaders->len >= room) {
            keep_best(sum->leaders);
            room = 2 * MAX(sum->leaders->len, WP_LEADING_SHORTCUTS);
            for (guint i = WP_LEADING_SHORTCUTS - 1; i < sum->leaders->len; i++) {
                const Leader *last = &g_array_index(sum->leaders, Leader, i);
                if (last[1 - WP_LEADING_SHORTCUTS].site == last->site)
                    *wp_sum_table_at(bars, &last->site) = last->score;
            }
        }
        const guint32 *key = wp_sum_key(shortcuts, row);
        const gint64 *counts = wp_sum_counts(shortcuts, row);
        WpSiteId site = GPOINTER_TO_UINT(g_hash_table_lookup(sum->sites, GUINT_TO_POINTER(key[0])));
        gint64 score = counts[0] + (counts[1] > 1 ? SCORE_OF_SEVERAL : 0);
        if (score > *wp_sum_table_at(bars, &site))
            g_array_append_vals(sum->leaders, &(Leader){site, score, counts[1], {key[0], key[1]}}, 1);
    }
    keep_best(sum->leaders);
}

typedef struct {
    const WpSumTable *shortcuts;
    WpSumTable *ways;
} LeadingWays;

static void take_leading_ways(const WpSumRow *way, void *data) {
    LeadingWays *leading = data;
    for (guint back = 1; wp_way_reaches(way, back); back++) {
        guint32 key[WP_MOST_SUM_KEYS] = {way->key[0], wp_way_page(way, back)};
        if (!wp_way_wants(way, back) || !wp_sum_table_find(leading->shortcuts, key))
            continue;
        wp_way_cut(way, back, key);
        wp_sum_table_add(leading->ways, key, way->counts);
    }
}

static int most_taken_first(const void *left, const void *right, void *ways) {
    guint a = *(const guint32 *)left;
    guint b = *(const guint32 *)right;
    int order = memcmp(wp_sum_key(ways, a), wp_sum_key(ways, b), 2 * sizeof(guint32));
    return order ? order : WP_COMPARE(*wp_sum_counts(ways, b), *wp_sum_counts(ways, a));
}

/* It empties `ways` of the leading ones. */
static void pack_ways(Sum *sum, WpSumTable *ways) {
    g_autoptr(WpSumTable) leading = wp_sum_table_new(ways->shape);
    g_autoptr(GArray) order = wp_sum_table_order(ways);
    g_array_sort_with_data(order, most_taken_first, ways);
    const guint32 *rows = (const guint32 *)(void *)order->data;
    for (guint i = 0; i < order->len; i++) {
        const guint32 *key = wp_sum_key(ways, rows[i]);
        if (i >= WP_LEADING_WAYS &&
            memcmp(key, wp_sum_key(ways, rows[i - WP_LEADING_WAYS]), 2 * sizeof *key) == 0)
            continue;
        wp_sum_table_add(leading, key, wp_sum_counts(ways, rows[i]));
        *wp_sum_counts(ways, rows[i]) = 0;
    }
    wp_sum_table_pack(leading, sum->blocks[WP_SUM_LEADING_WAYS]);
    wp_sum_table_pack(ways, sum->blocks[WP_SUM_RARER_WAYS]);
}

/* Once the span's own ways are summed. */
static void sum_leaders(Sum *sum) {
    g_autoptr(WpSumTable) shortcuts = wp_sum_table_new(wp_sum_shape(WP_SUM_LEADING_SHORTCUTS));
    for (guint i = 0; i < sum->leaders->len; i++) {
        const Leader *leader = &g_array_index(sum->leaders, Leader, i);
        wp_sum_table_add(shortcuts, leader->key,
                         (gint64[]){leader->score % SCORE_OF_SEVERAL, leader->readers});
    }
    wp_sum_table_pack(shortcuts, sum->blocks[WP_SUM_LEADING_SHORTCUTS]);
    const GArray *blocks = sum->blocks[WP_SUM_WAYS];
    g_autoptr(WpSumTable) ways = wp_sum_table_new(wp_sum_shape(WP_SUM_LEADING_WAYS));
    for (guint next = 0; next < blocks->len && !wp_is_stopped(sum->stop);) {
        wp_sum_table_empty(ways);
        for (; next < blocks->len && ways->length < SLICE_ROWS; next++) {
            const GByteArray *bytes = g_array_index(blocks, WpSumBlock, next).bytes;
            wp_sum_block_unpack(wp_sum_shape(WP_SUM_WAYS), bytes->data, bytes->len, 0, G_MAXUINT32,
                                take_leading_ways, &(LeadingWays){shortcuts, ways});
        }
        pack_ways(sum, ways);
    }
}

/* Summing. */

static void take_shortcuts(const WpSumRow *way, void *table) {
    for (guint back = 1; wp_way_reaches(way, back); back++)
        if (wp_way_wants(way, back))
            wp_sum_table_add(table, (guint32[]){way->key[0], wp_way_page(way, back)},
                             (gint64[]){wp_way_saves(way, back), way->counts[0]});
}

static void take_without_hour(const WpSumRow *row, void *table) {
    wp_sum_table_add(table, (guint32[]){row->key[0], row->key[1], 0}, row->counts);
}

static void sum_kind(Sum *sum, WpSumKind kind, WpSumKind source, WpTakeSumRow take) {
    g_autoptr(GArray) ends = slice(sum, source, sum->span.level - 1);
    g_autoptr(WpSumTable) table = wp_sum_table_new(wp_sum_shape(kind));
    for (guint i = 0; i < ends->len && !wp_is_stopped(sum->stop); i++) {
        wp_sum_table_empty(table);
        WpScan scan = scan_of_slice(source, ends, i, take, table);
        wp_blocks_scan(sum->store, sum->parts, &scan);
        wp_sum_table_pack(table, sum->blocks[kind]);
        if (kind == WP_SUM_SHORTCUTS)
            note_leaders(sum, table);
    }
}

static void sum_span(Sum *sum) {
    static const WpSumKind alike_at_every_level[] = {WP_SUM_PAGES,          WP_SUM_LINKS,  WP_SUM_WAYS,
                                                     WP_SUM_SECOND_CHOICES, WP_SUM_MISSES, WP_SUM_SOURCES};
    WpStore *store = sum->store;
    sum->parts = wp_spans_covering(store, sum->span.first, wp_span_last(sum->span), sum->span.level - 1);
    sum->sites =
        wp_blocks_read_pairs(store, wp_sql(store, "SELECT id, site FROM page WHERE visited + kind != 0"));
    sum->leaders = g_array_new(FALSE, FALSE, sizeof(Leader));
    for (int kind = 0; kind < WP_SUM_KINDS; kind++)
        sum->blocks[kind] = wp_sum_blocks_new();
    for (gsize i = 0; i < G_N_ELEMENTS(alike_at_every_level); i++)
        sum_kind(sum, alike_at_every_level[i], alike_at_every_level[i], wp_sum_table_take);
    if (sum->span.level == WP_LEVEL_WEEK) {
        sum_kind(sum, WP_SUM_PANEL_CLICKS, WP_SUM_PANEL_CLICKS, take_without_hour);
        sum_kind(sum, WP_SUM_VOTES, WP_SUM_VOTES, wp_sum_table_take);
        sum_kind(sum, WP_SUM_SHORTCUTS, WP_SUM_WAYS, take_shortcuts);
    } else {
        sum_kind(sum, WP_SUM_SHORTCUTS, WP_SUM_SHORTCUTS, wp_sum_table_take);
    }
    sum_leaders(sum);
}

/* One of the lowest level, so that its parts are all summed. Its level is that of a day if none is due. */
static WpSpan next_span(WpStore *store, WpDay today) {
    g_autoptr(GArray) spans = wp_spans_covering(store, -WP_LAST_DAY, WP_LAST_DAY, WP_TOP_LEVEL);
    WpSpan next = {WP_LEVEL_DAY, 0};
    for (guint i = spans->len; i-- > 0;) {
        WpSpan part = g_array_index(spans, WpSpan, i);
        if (part.level == WP_TOP_LEVEL || (next.level && part.level + 1 >= next.level))
            continue;
        WpSpan span = wp_span_around(part.first, part.level + 1);
        if (wp_span_last(span) < today - 1)
            next = span;
    }
    return next;
}

/* Differs once one of its days has changed, or it has been summed. */
static gint64 stamp_of(WpStore *store, WpSpan span) {
    return wp_sql_run(store,
                      "SELECT CAST(sum(saves) + (count(*) << 40) AS BIGINT) FROM total_span"
                      " WHERE day BETWEEN ?1 AND ?2",
                      span.first, wp_span_last(span));
}

/* The summing only reads, so that other writers need not wait for it. */
gboolean wp_totals_roll_up(WpStore *store, WpDay today, const WpStop *stop, gboolean *is_done,
                           GError **error) {
    wp_sql_begin_reading(store);
    g_auto(Sum) sum = {.store = store, .stop = stop, .span = next_span(store, today)};
    *is_done = sum.span.level == WP_LEVEL_DAY;
    if (*is_done)
        return wp_sql_end(store, error);
    gint64 stamp = stamp_of(store, sum.span);
    sum_span(&sum);
    if (!wp_sql_end(store, error))
        return FALSE;
    if (wp_is_stopped(stop))
        return TRUE;
    wp_sql_begin_writing(store);
    if (stamp_of(store, sum.span) == stamp) {
        wp_sql_run(store, "INSERT INTO total_span VALUES (?1, ?2, 0)", sum.span.level, sum.span.first);
        for (WpSumKind kind = 0; kind < WP_SUM_KINDS; kind++)
            wp_blocks_insert(store, kind, sum.span, 0, sum.blocks[kind]);
    }
    return wp_sql_end(store, error);
}

WpDay wp_totals_today(WpStore *store) {
    return (WpDay)wp_local_day(wp_store_time_zone(store), g_get_real_time() / 1000);
}

gboolean wp_totals_roll_up_all(WpStore *store, GError **error) {
    WpDay today = wp_totals_today(store);
    for (gboolean is_done = FALSE; !is_done;)
        if (!wp_totals_roll_up(store, today, NULL, &is_done, error))
            return FALSE;
    return TRUE;
}
