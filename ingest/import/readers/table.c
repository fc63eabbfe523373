#include "ingest/import/readers/table.h"

#include <csv.h>
#include <string.h>

/* A stray quote would otherwise swallow the rest of the file. */
#define MOST_LINES_A_ROW 20

struct WpTableReader {
    const WpColumns *columns;
    struct csv_parser parser;
    GPtrArray *cells;
    gboolean has_row;
    int places[WP_MOST_COLUMNS]; /* -1 for a column that is missing */
    guint width;                 /* of the header */
    guint64 header_line;
};

static void trim(char *text) {
    const char *start = text;
    while (*start && g_unichar_isspace(g_utf8_get_char(start)))
        start = g_utf8_next_char(start);
    const char *end = start + strlen(start);
    while (end > start && g_unichar_isspace(g_utf8_get_char(g_utf8_prev_char(end))))
        end = g_utf8_prev_char(end);
    memmove(text, start, (gsize)(end - start));
    text[end - start] = '\0';
}

static void on_cell(void *bytes, size_t length, void *data) {
    WpTableReader *reader = data;
    char *text = g_strndup(length ? bytes : "", length);
    if (!g_utf8_validate(text, -1, NULL)) {
        g_autofree char *legacy = text;
        text = g_convert(legacy, -1, "UTF-8", "WINDOWS-1252", NULL, NULL, NULL);
        text = text ? text : g_utf8_make_valid(legacy, -1);
    }
    trim(text);
    g_ptr_array_add(reader->cells, text);
}

static void on_row(G_GNUC_UNUSED int ending, void *data) {
    ((WpTableReader *)data)->has_row = TRUE;
}

static void feed(WpTableReader *reader, const char *text, gsize length) {
    csv_parse(&reader->parser, text, length, on_cell, on_row, reader);
    csv_parse(&reader->parser, "\n", 1, on_cell, on_row, reader);
}

static void start_row(WpTableReader *reader) {
    csv_fini(&reader->parser, NULL, NULL, NULL);
    g_ptr_array_set_size(reader->cells, 0);
    reader->has_row = FALSE;
}

static int place_of(const GPtrArray *cells, const char *name) {
    for (guint i = 0; name && i < cells->len; i++)
        if (g_ascii_strcasecmp(cells->pdata[i], name) == 0 ||
            (g_str_equal(name, "referrer") && g_ascii_strcasecmp(cells->pdata[i], "referer") == 0))
            return (int)i;
    return -1;
}

/* Joined files repeat the header, perhaps with the columns in another order. */
static gboolean take_as_header(WpTableReader *reader) {
    for (guint i = 0; i < reader->columns->required; i++)
        if (place_of(reader->cells, reader->columns->names[i]) < 0)
            return FALSE;
    for (guint i = 0; i < WP_MOST_COLUMNS; i++)
        reader->places[i] = place_of(reader->cells, reader->columns->names[i]);
    reader->width = reader->cells->len;
    return TRUE;
}

WpTableReader *wp_table_reader_new(const WpColumns *columns, GStrv first_lines) {
    g_autoptr(WpTableReader) reader = g_new0(WpTableReader, 1);
    reader->columns = columns;
    reader->cells = g_ptr_array_new_with_free_func(g_free);
    csv_init(&reader->parser, CSV_REPALL_NL);
    for (guint i = 0; first_lines[i]; i++) {
        for (const char *delimiter = ",\t;|"; *delimiter; delimiter++) {
            start_row(reader);
            csv_set_delim(&reader->parser, (guchar)*delimiter);
            feed(reader, first_lines[i], strlen(first_lines[i]));
            reader->header_line = i + 1;
            if (take_as_header(reader))
                return g_steal_pointer(&reader);
        }
    }
    return NULL;
}

void wp_table_reader_free(WpTableReader *reader) {
    csv_free(&reader->parser);
    g_ptr_array_unref(reader->cells);
    g_free(reader);
}

static gboolean is_empty_from(const GPtrArray *cells, guint first) {
    for (guint i = first; i < cells->len; i++)
        if (*(const char *)cells->pdata[i])
            return FALSE;
    return TRUE;
}

gboolean wp_table_reader_next(WpTableReader *reader, WpInput *input, WpRow *row) {
    WpLine line;
    while (wp_input_next(input, &line)) {
        if (line.number <= reader->header_line)
            continue;
        *row = (WpRow){.line = line.number};
        start_row(reader);
        feed(reader, line.text, line.length);
        for (int count = 1; !reader->has_row && count < MOST_LINES_A_ROW && wp_input_next(input, &line);
             count++)
            feed(reader, line.text, line.length);
        if (!reader->has_row || line.is_too_long)
            return TRUE;
        if (is_empty_from(reader->cells, 0) || take_as_header(reader))
            continue;
        /* A cell past the header's last shows an unquoted separator, as in 0,8 or /Paris,_Texas. */
        row->is_readable = is_empty_from(reader->cells, reader->width);
        for (guint i = 0; i < WP_MOST_COLUMNS; i++) {
            int place = reader->places[i];
            row->cells[i] = place < 0                           ? NULL
                            : (guint)place < reader->cells->len ? reader->cells->pdata[place]
                                                                : "";
            row->is_readable &= i >= reader->columns->required || (row->cells[i] && *row->cells[i]);
        }
        return TRUE;
    }
    return FALSE;
}
