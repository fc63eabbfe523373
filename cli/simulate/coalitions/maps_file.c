#include "cli/simulate/coalitions/maps_file.h"

#include "core/error.h"
#include "core/values.h"
#include "ingest/import/readers/table.h"

#define LONGEST_NAME 200

typedef enum {
    COLUMN_MAP,
    COLUMN_FROM,
    COLUMN_VALUE,
    COLUMN_TO,
} Column;

/* `to` is not required of a row, as it is empty where a node's kind is given. */
static const WpColumns COLUMNS = {{"map", "from", "value", "to"}, 3};
static const WpValueForm KIND = {WP_VALUE_CHOICE, 0, 0, "concept|policy|desirable|undesirable"};
static const WpValueForm WEIGHT = {WP_VALUE_REAL, -1, 1, NULL};

typedef struct {
    const char *what;
    guint most;
    GPtrArray *written;
    GHashTable *numbers; /* folded name -> number + 1 */
} Names;

/* An edge's weight, or with `from` equal to `to` a node's kind. */
typedef struct {
    guint map, from, to;
    double value;
    guint64 line;
} Statement;

typedef struct {
    Names maps, nodes;
    GHashTable *statements; /* a number made of map, from and to -> Statement */
} Reading;

static Names names_new(const char *what, guint most) {
    return (Names){what, most, g_ptr_array_new_with_free_func(g_free),
                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

static void reading_clear(Reading *reading) {
    g_ptr_array_unref(reading->maps.written);
    g_hash_table_unref(reading->maps.numbers);
    g_ptr_array_unref(reading->nodes.written);
    g_hash_table_unref(reading->nodes.numbers);
    g_hash_table_unref(reading->statements);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

static gboolean number_of(Names *names, const char *name, guint *number, GError **error) {
    if (g_utf8_strlen(name, -1) > LONGEST_NAME)
        return wp_fail(error, "a name has over %d characters; shorten it", LONGEST_NAME);
    g_autofree char *folded = g_utf8_casefold(name, -1);
    g_autofree char *key = g_utf8_normalize(folded, -1, G_NORMALIZE_ALL);
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(names->numbers, key));
    *number = known ? known - 1 : names->written->len;
    if (known)
        return TRUE;
    if (*number == names->most)
        return wp_fail(error, "there are over %u %s; leave some out", names->most, names->what);
    g_ptr_array_add(names->written, g_strdup(name));
    g_hash_table_insert(names->numbers, g_steal_pointer(&key), GUINT_TO_POINTER(*number + 1));
    return TRUE;
}

/* No weight reaches a thousand, so a comma can only be a decimal one. */
static gboolean read_weight(const char *text, double *weight, GError **error) {
    g_autoptr(GString) plain = g_string_new(text);
    g_string_replace(plain, ",", ".", 1);
    g_string_replace(plain, "\u2212", "-", 1);
    return wp_value_read(&WEIGHT, plain->str, weight, NULL) ||
           wp_fail(error,
                   "\"%.40s\" is no weight; give a number from -1 to 1, or leave \"to\" empty to give a kind",
                   text);
}

static gboolean read_statement(Reading *reading, const WpRow *row, Statement *statement, GError **error) {
    const char *const *cells = row->cells;
    if (!row->is_readable)
        return wp_fail(error, "the row lacks a map, a from or a value, or has an open quote or a cell too "
                              "many; write it like X,rain,harvest,0.8");
    if (!cells[COLUMN_TO])
        return wp_fail(error, "there is no column \"to\"; use the header map,from,to,value");
    if (!number_of(&reading->maps, cells[COLUMN_MAP], &statement->map, error) ||
        !number_of(&reading->nodes, cells[COLUMN_FROM], &statement->from, error))
        return FALSE;
    if (!*cells[COLUMN_TO]) {
        int kind = 0;
        if (!wp_value_read(&KIND, cells[COLUMN_VALUE], &kind, NULL))
            return wp_fail(error,
                           "\"%.40s\" is no kind of node; give one of %s, or fill in \"to\" for an edge",
                           cells[COLUMN_VALUE], KIND.words);
        statement->to = statement->from;
        statement->value = kind;
        return TRUE;
    }
    if (!number_of(&reading->nodes, cells[COLUMN_TO], &statement->to, error))
        return FALSE;
    if (statement->from == statement->to)
        return wp_fail(error, "\"%s\" leads to itself; remove the row", cells[COLUMN_FROM]);
    return read_weight(cells[COLUMN_VALUE], &statement->value, error);
}

static gboolean take_row(Reading *reading, const WpRow *row, GError **error) {
    Statement statement = {.line = row->line};
    if (!read_statement(reading, row, &statement, error))
        return FALSE;
    void *key = GUINT_TO_POINTER((statement.map * WP_MOST_MAP_NODES + statement.from) * WP_MOST_MAP_NODES +
                                 statement.to);
    const Statement *earlier = g_hash_table_lookup(reading->statements, key);
    if (!earlier)
        g_hash_table_insert(reading->statements, key, g_memdup2(&statement, sizeof statement));
    return !earlier || earlier->value == statement.value ||
           wp_fail(error, "line %" G_GUINT64_FORMAT " gives this %s another value; keep one of them",
                   earlier->line, statement.from == statement.to ? "node" : "edge");
}

static WpNamedMaps *assemble(const Reading *reading) {
    WpNamedMaps *maps = g_new(WpNamedMaps, 1);
    *maps = (WpNamedMaps){wp_minds_new(reading->maps.written->len, reading->nodes.written->len),
                          g_ptr_array_ref(reading->maps.written), g_ptr_array_ref(reading->nodes.written)};
    GHashTableIter each;
    g_hash_table_iter_init(&each, reading->statements);
    for (void *value = NULL; g_hash_table_iter_next(&each, NULL, &value);) {
        const Statement *statement = value;
        if (statement->from == statement->to)
            wp_mind_kinds(maps->minds, statement->map)[statement->from] = (WpNodeKind)statement->value;
        else
            *wp_mind_weight(maps->minds, statement->map, statement->from, statement->to) = statement->value;
    }
    return maps;
}

static gboolean read_rows(Reading *reading, const char *file, GError **error) {
    g_autoptr(WpInput) input = wp_input_open(file, error);
    if (!input)
        return FALSE;
    g_auto(GStrv) first_lines = wp_input_peek(input);
    g_autoptr(WpTableReader) table = wp_table_reader_new(&COLUMNS, first_lines);
    if (!table)
        return wp_fail(error, "%s has no header; begin it with the line map,from,to,value", file);
    for (WpRow row; wp_table_reader_next(table, input, &row);) {
        if (!take_row(reading, &row, error)) {
            g_prefix_error(error, "%s:%" G_GUINT64_FORMAT ": ", file, row.line);
            return FALSE;
        }
    }
    return wp_input_succeeded(input, error) &&
           (reading->nodes.written->len >= 2 ||
            wp_fail(error, "%s names fewer than two nodes; add rows such as Ann,rain,harvest,0.8", file));
}

WpNamedMaps *wp_read_maps(const char *file, GError **error) {
    g_auto(Reading) reading = {names_new("maps", WP_MOST_MAPS), names_new("nodes", WP_MOST_MAP_NODES),
                               g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    if (!read_rows(&reading, file, error))
        return NULL;
    return assemble(&reading);
}

void wp_named_maps_free(WpNamedMaps *maps) {
    wp_minds_free(maps->minds);
    g_ptr_array_unref(maps->map_names);
    g_ptr_array_unref(maps->node_names);
    g_free(maps);
}
