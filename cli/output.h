/* cli/output.h: results on standard output. Text from pages stays text: it can steer no terminal, and no
 * spreadsheet runs it. */
#pragma once
#include <jansson.h>

#include "admin/csv.h"
#include "core/rank/listing.h"

/* Both take their argument. */
void wp_print_string(GString *text);
void wp_print_json(json_t *value);

void wp_print_listing(const WpListing *listing);

/* Writes what --html asks for; "-" is standard output. Only its owner can read a new file, since it may name
 * private pages. */
gboolean wp_write_page(const GString *page, const char *file, const char *store, GError **error);

/* Rows as CSV, or as a JSON array of objects. */
typedef struct {
    const char *const *columns; /* NULL-terminated */
    gboolean is_json;
    guint64 rows;
} WpTable;

void wp_table_begin(WpTable *table);
/* Takes a JSON array with a string or number for each column. */
void wp_table_add(WpTable *table, json_t *cells);
void wp_table_end(WpTable *table);
