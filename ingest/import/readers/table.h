/* ingest/import/readers/table.h: the named columns of a CSV or TSV file, also as a spreadsheet saves it. */
#pragma once
#include "ingest/import/input.h"

#define WP_MOST_COLUMNS 4

typedef struct {
    const char *names[WP_MOST_COLUMNS]; /* NULL after the last */
    guint required;                     /* the first so many */
} WpColumns;

typedef struct {
    guint64 line;
    gboolean is_readable;
    const char *cells[WP_MOST_COLUMNS]; /* trimmed UTF-8; NULL for a column that the file lacks */
} WpRow;

typedef struct WpTableReader WpTableReader;

/* NULL unless one of a file's first lines is a header with the required columns. */
WpTableReader *wp_table_reader_new(const WpColumns *columns, GStrv first_lines);
void wp_table_reader_free(WpTableReader *reader);

/* The next row that is neither empty nor a header. It lasts until the next call. */
gboolean wp_table_reader_next(WpTableReader *reader, WpInput *input, WpRow *row);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpTableReader, wp_table_reader_free)
