#include "store/drivers/wire.h"

#include <string.h>

/* PostgreSQL's numbers for its types, which never change. */
enum {
    BYTEA = 17,
    INT8 = 20,
    TEXT = 25,
    FLOAT4 = 700,
    FLOAT8 = 701,
    NUMERIC = 1700
};

typedef union {
    gint64 integer;
    double real;
} Number;

static void set_value(WpParameters *parameters, int i, Oid type, const void *bytes, gsize length) {
    parameters->types[i] = type;
    parameters->values[i] = bytes;
    parameters->lengths[i] = (int)length;
    parameters->formats[i] = 1;
}

static void set_number(WpParameters *parameters, int i, Oid type, Number number) {
    parameters->numbers[i] = GUINT64_TO_BE((guint64)number.integer);
    set_value(parameters, i, type, &parameters->numbers[i], sizeof number);
}

static void set_text(WpParameters *parameters, int i, const char *text) {
    if (text && !g_utf8_validate(text, -1, NULL))
        text = parameters->repaired[i] = g_utf8_make_valid(text, -1);
    set_value(parameters, i, TEXT, text, text ? strlen(text) : 0);
}

void wp_parameters_set(WpParameters *parameters, const WpSqlValue *values) {
    wp_parameters_clear(parameters);
    for (const WpSqlValue *value = values; value->type; value++) {
        int i = parameters->count++;
        g_assert(i < WP_MOST_PARAMETERS);
        if (value->type == WP_SQL_INT)
            set_number(parameters, i, INT8, (Number){.integer = value->integer});
        else if (value->type == WP_SQL_REAL)
            set_number(parameters, i, FLOAT8, (Number){.real = value->real});
        else if (value->type == WP_SQL_TEXT)
            set_text(parameters, i, value->bytes);
        else
            set_value(parameters, i, BYTEA, value->length ? value->bytes : "", value->length);
    }
}

void wp_parameters_clear(WpParameters *parameters) {
    while (parameters->count > 0)
        g_clear_pointer(&parameters->repaired[--parameters->count], g_free);
}

/* Big-endian and signed, of any width. */
static gint64 bits_of(const PGresult *result, int row, int column) {
    const guint8 *bytes = (const guint8 *)PQgetvalue(result, row, column);
    int length = PQgetlength(result, row, column);
    guint64 bits = length > 0 && bytes[0] & 0x80 ? G_MAXUINT64 : 0;
    for (int i = 0; i < length; i++)
        bits = bits << 8 | bytes[i];
    return (gint64)bits;
}

gint64 wp_wire_int(const PGresult *result, int row, int column) {
    Oid type = PQftype(result, column);
    g_return_val_if_fail(type != NUMERIC && type != FLOAT4, 0); /* the statement lacks a CAST */
    gint64 bits = bits_of(result, row, column);
    return type == FLOAT8 ? (gint64)(Number){.integer = bits}.real : bits;
}

double wp_wire_real(const PGresult *result, int row, int column) {
    return PQftype(result, column) == FLOAT8 ? (Number){.integer = bits_of(result, row, column)}.real
                                             : (double)wp_wire_int(result, row, column);
}
