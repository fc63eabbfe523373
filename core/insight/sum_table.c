#include "core/insight/sum_table.h"

#include <string.h>

#include "core/arrays.h"

#define FIRST_ROOM 16
#define SLOTS_A_ROW 4
#define DIGIT_BITS 8

/* Summing. */

static guint shared_keys(const guint32 *left, const guint32 *right, guint keys) {
    guint shared = 0;
    while (shared < keys && left[shared] == right[shared])
        shared++;
    return shared;
}

static inline guint32 *slot_among(const WpSumTable *table, const guint32 *key, guint keys) {
    guint64 hash = 0;
    for (guint i = 0; i < keys; i++)
        hash = ((hash ^ hash >> 29) + key[i]) * 0x9e3779b97f4a7c15;
    gsize slots = SLOTS_A_ROW * (gsize)table->room;
    gsize place = (hash >> 32) * slots >> 32;
    while (table->slots[place] &&
           memcmp(table->keys + (gsize)(table->slots[place] - 1) * keys, key, keys * sizeof *key) != 0)
        place = (place + 1) & (slots - 1);
    return &table->slots[place];
}

/* The key's own, or the empty one that it would get. Most keys are pairs, for which the compiler does better.
 */
static guint32 *slot_for(const WpSumTable *table, const guint32 *key) {
    return table->shape.keys == 2 ? slot_among(table, key, 2) : slot_among(table, key, table->shape.keys);
}

static void make_room(WpSumTable *table, guint room) {
    table->room = room;
    table->keys = g_renew(guint32, table->keys, (gsize)room * table->shape.keys);
    table->counts = g_renew(gint64, table->counts, (gsize)room * table->shape.counts);
    g_free(table->slots);
    table->slots = g_new0(guint32, SLOTS_A_ROW * (gsize)room);
    for (guint row = 0; row < table->length; row++)
        *slot_for(table, wp_sum_key(table, row)) = row + 1;
}

WpSumTable *wp_sum_table_new(WpSumShape shape) {
    WpSumTable *table = g_new0(WpSumTable, 1);
    table->shape = shape;
    make_room(table, FIRST_ROOM);
    return table;
}

void wp_sum_table_reserve(WpSumTable *table, guint rows) {
    if (rows > table->room)
        make_room(table, 1U << g_bit_storage(rows - 1));
}

void wp_sum_table_empty(WpSumTable *table) {
    table->length = 0;
    memset(table->slots, 0, SLOTS_A_ROW * (gsize)table->room * sizeof *table->slots);
}

void wp_sum_table_free(WpSumTable *table) {
    g_free(table->keys);
    g_free(table->counts);
    g_free(table->slots);
    g_free(table);
}

gsize wp_sum_table_size(const WpSumTable *table) {
    return table->room *
           ((table->shape.keys + SLOTS_A_ROW) * sizeof(guint32) + table->shape.counts * sizeof(gint64));
}

gint64 *wp_sum_table_find(const WpSumTable *table, const guint32 *key) {
    guint32 number = *slot_for(table, key);
    return number ? wp_sum_counts(table, number - 1) : NULL;
}

gint64 *wp_sum_table_at(WpSumTable *table, const guint32 *key) {
    if (table->length == table->room)
        make_room(table, 2 * table->room);
    guint32 *slot = slot_for(table, key);
    if (!*slot) {
        memcpy(table->keys + (gsize)table->length * table->shape.keys, key, table->shape.keys * sizeof *key);
        memset(wp_sum_counts(table, table->length), 0, table->shape.counts * sizeof(gint64));
        *slot = ++table->length;
    }
    return wp_sum_counts(table, *slot - 1);
}

void wp_sum_table_add(WpSumTable *table, const guint32 *key, const gint64 *counts) {
    gint64 *sums = wp_sum_table_at(table, key);
    for (guint i = 0; i < table->shape.counts; i++)
        sums[i] += counts[i];
}

void wp_sum_table_take(const WpSumRow *row, void *data) {
    wp_sum_table_add(data, row->key, row->counts);
}

/* A bit for each count that is not 0. */
static guint counted_in(const WpSumTable *table, guint row) {
    guint counted = 0;
    for (guint i = 0; i < table->shape.counts; i++)
        counted |= (guint)(wp_sum_counts(table, row)[i] != 0) << i;
    return counted;
}

void wp_sum_table_each(const WpSumTable *table, WpTakeSumRow take, void *data) {
    WpSumRow row = {0};
    for (guint i = 0; i < table->length; i++) {
        memcpy(row.key, wp_sum_key(table, i), table->shape.keys * sizeof *row.key);
        memcpy(row.counts, wp_sum_counts(table, i), table->shape.counts * sizeof *row.counts);
        if (counted_in(table, i))
            take(&row, data);
    }
}

static guint digit_of(const WpSumTable *table, guint32 row, guint key, guint shift) {
    return wp_sum_key(table, row)[key] >> shift & ((1U << DIGIT_BITS) - 1);
}

/* One pass of a radix sort, which keeps the order of rows with the same digit. */
static void sort_by_digit(const WpSumTable *table, guint key, guint shift, GArray *order, guint32 *spare) {
    guint next[(1 << DIGIT_BITS) + 1] = {0};
    memcpy(spare, order->data, order->len * sizeof *spare);
    for (guint i = 0; i < order->len; i++)
        next[digit_of(table, spare[i], key, shift) + 1]++;
    for (guint digit = 0; digit < 1 << DIGIT_BITS; digit++)
        next[digit + 1] += next[digit];
    for (guint i = 0; i < order->len; i++)
        g_array_index(order, guint32, next[digit_of(table, spare[i], key, shift)]++) = spare[i];
}

GArray *wp_sum_table_order(const WpSumTable *table) {
    GArray *order = g_array_sized_new(FALSE, FALSE, sizeof(guint32), table->length);
    guint32 bits[WP_MOST_SUM_KEYS] = {0};
    for (guint32 row = 0; row < table->length; row++) {
        if (!counted_in(table, row))
            continue;
        g_array_append_val(order, row);
        for (guint key = 0; key < table->shape.keys; key++)
            bits[key] |= wp_sum_key(table, row)[key];
    }
    g_autofree guint32 *spare = g_new(guint32, order->len + 1);
    for (guint key = table->shape.keys; key-- > 0;)
        for (guint shift = 0; shift < 32 && bits[key] >> shift; shift += DIGIT_BITS)
            sort_by_digit(table, key, shift, order, spare);
    return order;
}

/* Packing. A row is:
 *   - a byte: how many keys it shares with the row before, times 16, plus how many it has before its zeros;
 *   - how far the next key has risen, and then the others;
 *   - a bit for each count that is not 0, unless its kind has only one;
 *   - those counts, doubled; a negative one is also inverted.
 * All numbers but the first take seven bits of each byte, the lowest first. */

#define MOST_ROW_BYTES (1 + 10 * (WP_MOST_SUM_KEYS + 1 + WP_MOST_SUM_COUNTS))
G_STATIC_ASSERT(WP_MOST_SUM_KEYS < 16);

static guint8 *put_number(guint8 *next, guint64 number) {
    for (; number >= 0x80; number >>= 7)
        *next++ = (guint8)(number | 0x80);
    *next = (guint8)number;
    return next + 1;
}

static void pack_row(const WpSumTable *table, guint row, const guint32 *before, GByteArray *bytes) {
    const guint32 *key = wp_sum_key(table, row);
    guint length = table->shape.keys;
    while (length > 0 && key[length - 1] == 0)
        length--;
    guint shared = shared_keys(key, before, length);
    guint8 packed[MOST_ROW_BYTES];
    guint8 *next = packed;
    *next++ = (guint8)(shared << 4 | length);
    for (guint i = shared; i < length; i++)
        next = put_number(next, i == shared ? key[i] - before[i] : key[i]);
    if (table->shape.counts > 1)
        next = put_number(next, counted_in(table, row));
    for (guint i = 0; i < table->shape.counts; i++) {
        gint64 count = wp_sum_counts(table, row)[i];
        if (count)
            next = put_number(next, count < 0 ? ~((guint64)count << 1) : (guint64)count << 1);
    }
    g_byte_array_append(bytes, packed, (guint)(next - packed));
}

static void clear_block(void *block) {
    g_byte_array_unref(((WpSumBlock *)block)->bytes);
}

GArray *wp_sum_blocks_new(void) {
    return wp_array_new(sizeof(WpSumBlock), clear_block);
}

void wp_sum_table_pack(const WpSumTable *table, GArray *blocks) {
    static const guint32 zeros[WP_MOST_SUM_KEYS];
    g_autoptr(GArray) order = wp_sum_table_order(table);
    for (guint next = 0; next < order->len;) {
        WpSumBlock block = {.low = *wp_sum_key(table, g_array_index(order, guint32, next)),
                            .bytes = g_byte_array_new()};
        for (const guint32 *before = zeros;
             next < order->len && block.bytes->len <= WP_SUM_BLOCK_BYTES - MOST_ROW_BYTES; next++) {
            pack_row(table, g_array_index(order, guint32, next), before, block.bytes);
            before = wp_sum_key(table, g_array_index(order, guint32, next));
            block.high = *before;
        }
        g_array_append_val(blocks, block);
    }
}

typedef struct {
    const guint8 *next, *end;
    gboolean is_damaged;
} Bytes;

static inline guint64 get_number(Bytes *bytes) {
    if (G_LIKELY(bytes->next < bytes->end && *bytes->next < 0x80))
        return *bytes->next++;
    guint64 number = 0;
    for (guint shift = 0; shift < 64 && bytes->next < bytes->end; shift += 7) {
        number |= (guint64)(*bytes->next & 0x7f) << shift;
        if (*bytes->next++ < 0x80)
            return number;
    }
    bytes->is_damaged = TRUE;
    return 0;
}

gboolean wp_sum_block_unpack(WpSumShape shape, const guint8 *bytes, gsize size, guint32 low, guint32 high,
                             WpTakeSumRow take, void *data) {
    WpSumRow row = {0};
    guint length_before = 0;
    for (Bytes rest = {bytes, size ? bytes + size : bytes, FALSE}; rest.next < rest.end;) {
        guint shared = *rest.next >> 4;
        guint length = *rest.next++ & 0xf;
        if (shared > length || length > shape.keys)
            return FALSE;
        for (guint i = shared; i < length; i++)
            row.key[i] = (i == shared ? row.key[i] : 0) + (guint32)get_number(&rest);
        for (; length_before > length; length_before--)
            row.key[length_before - 1] = 0;
        length_before = length;
        guint64 counted = shape.counts > 1 ? get_number(&rest) : 1;
        for (guint i = 0; i < shape.counts; i++, counted >>= 1) {
            guint64 doubled = counted & 1 ? get_number(&rest) : 0;
            row.counts[i] = (gint64)(doubled & 1 ? ~(doubled >> 1) : doubled >> 1);
        }
        if (rest.is_damaged || counted)
            return FALSE;
        if (row.key[0] > high)
            break;
        if (row.key[0] >= low)
            take(&row, data);
    }
    return TRUE;
}
