/* core/insight/sum_table.h: the rows that totals are made of: summed by key in memory, and packed to be
 * stored. Threads: one at a time. */
#pragma once
#include <glib.h>

#define WP_MOST_SUM_KEYS 12
#define WP_MOST_SUM_COUNTS 14

typedef struct {
    guint keys, counts;
    guint page_keys; /* a bit for each key that is a page */
} WpSumShape;

/* Keys that it does not need are 0. */
typedef struct {
    guint32 key[WP_MOST_SUM_KEYS];
    gint64 counts[WP_MOST_SUM_COUNTS];
} WpSumRow;

typedef struct {
    WpSumShape shape;
    guint length; /* rows are numbered from 0, as they came; some may have only zeros */
    guint room;
    guint32 *keys;
    gint64 *counts;
    guint32 *slots; /* a row's number plus one, by the hash of its key */
} WpSumTable;

WpSumTable *wp_sum_table_new(WpSumShape shape);
/* Growing is dearer than filling, so these make room for so many rows at once, and keep the room. */
void wp_sum_table_reserve(WpSumTable *table, guint rows);
void wp_sum_table_empty(WpSumTable *table);
void wp_sum_table_free(WpSumTable *table);
gsize wp_sum_table_size(const WpSumTable *table);

/* A key's counts, which last until the next row is made. The first makes the row; the second gives NULL. */
gint64 *wp_sum_table_at(WpSumTable *table, const guint32 *key);
gint64 *wp_sum_table_find(const WpSumTable *table, const guint32 *key);
void wp_sum_table_add(WpSumTable *table, const guint32 *key, const gint64 *counts);

static inline const guint32 *wp_sum_key(const WpSumTable *table, guint row) {
    return table->keys + (gsize)row * table->shape.keys;
}

static inline gint64 *wp_sum_counts(const WpSumTable *table, guint row) {
    return table->counts + (gsize)row * table->shape.counts;
}

/* The numbers, as guint32, of the rows that have a count, by key. */
GArray *wp_sum_table_order(const WpSumTable *table);

#define WP_SUM_BLOCK_BYTES 12288

/* Some rows, packed into that many bytes at most. */
typedef struct {
    guint32 low, high; /* of their first keys */
    GByteArray *bytes;
} WpSumBlock;

GArray *wp_sum_blocks_new(void);
/* Appends the rows that have a count. */
void wp_sum_table_pack(const WpSumTable *table, GArray *blocks);

typedef void (*WpTakeSumRow)(const WpSumRow *row, void *data);
/* Gives the rows of a block whose first keys are from `low` to `high`. FALSE if it is damaged. */
gboolean wp_sum_block_unpack(WpSumShape shape, const guint8 *bytes, gsize size, guint32 low, guint32 high,
                             WpTakeSumRow take, void *data);
/* A `take` that adds to the table `data`. */
void wp_sum_table_take(const WpSumRow *row, void *data);
void wp_sum_table_each(const WpSumTable *table, WpTakeSumRow take, void *data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpSumTable, wp_sum_table_free)
