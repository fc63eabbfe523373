#include "cli/output.h"

#include <csv.h>
#include <stdio.h>
#include <string.h>

#define REAL_DIGITS 6

char *wp_printable(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *line = g_string_new("");
    for (const char *c = valid; *c; c = g_utf8_next_char(c))
        g_string_append_unichar(line, g_unichar_iscntrl(g_utf8_get_char(c)) ? ' ' : g_utf8_get_char(c));
    return g_string_free(line, FALSE);
}

void wp_print_string(GString *text) {
    fputs(text->str, stdout);
    g_string_free(text, TRUE);
}

void wp_print_json(json_t *value) {
    json_dumpf(value, stdout, JSON_REAL_PRECISION(REAL_DIGITS));
    putchar('\n');
    json_decref(value);
}

void wp_print_listing(const WpListing *listing) {
    for (guint i = 0; i < listing->count; i++) {
        const WpListed *item = &listing->items[i];
        g_autofree char *title = wp_printable(item->title);
        g_autofree char *note = wp_printable(item->note);
        printf("%2u. %s  (%.3g)\n    %s\n", i + 1, title, item->score, item->url);
        if (*note)
            printf("    %s\n", note);
    }
}

void wp_table_begin(WpTable *table) {
    g_autofree char *header = g_strjoinv(",", (char **)table->columns);
    puts(table->is_json ? "[" : header);
}

static void print_cell(const json_t *cell) {
    const char *text = json_string_value(cell);
    if (json_is_integer(cell)) {
        printf("%" JSON_INTEGER_FORMAT, json_integer_value(cell));
    } else if (!text) {
        printf("%.*g", REAL_DIGITS, json_real_value(cell));
    } else {
        g_autofree char *line = wp_printable(text);
        char first = line[strspn(line, " ")];
        g_autofree char *inert = g_strconcat(first && strchr("=+-@", first) ? "'" : "", line, NULL);
        if (strpbrk(inert, ",;\""))
            csv_fwrite(stdout, inert, strlen(inert));
        else
            fputs(inert, stdout);
    }
}

void wp_table_add(WpTable *table, json_t *cells) {
    json_auto_t *row = cells;
    if (table->is_json) {
        json_t *object = json_object();
        for (gsize i = 0; table->columns[i]; i++)
            json_object_set(object, table->columns[i], json_array_get(row, i));
        fputs(table->rows ? "," : " ", stdout);
        wp_print_json(object);
    } else {
        for (gsize i = 0; table->columns[i]; i++) {
            print_cell(json_array_get(row, i));
            putchar(table->columns[i + 1] ? ',' : '\n');
        }
    }
    table->rows++;
}

void wp_table_end(WpTable *table) {
    if (table->is_json)
        puts("]");
}
