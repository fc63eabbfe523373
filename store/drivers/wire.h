/* store/drivers/wire.h: values in PostgreSQL's binary form. */
#pragma once
#include <libpq-fe.h>

#include "store/sql.h"

#define WP_MOST_PARAMETERS 32

/* A statement's values, as libpq takes them. They point into the struct itself, and at the caller's text. */
typedef struct {
    int count;
    Oid types[WP_MOST_PARAMETERS];
    const char *values[WP_MOST_PARAMETERS];
    int lengths[WP_MOST_PARAMETERS], formats[WP_MOST_PARAMETERS];
    guint64 numbers[WP_MOST_PARAMETERS];
    char *repaired[WP_MOST_PARAMETERS];
} WpParameters;

/* Replaces what it held. In text that is not UTF-8, which PostgreSQL refuses, U+FFFD stands for bad bytes. */
void wp_parameters_set(WpParameters *parameters, const WpSqlValue *values);
void wp_parameters_clear(WpParameters *parameters);

/* Either reads any column of a number or a truth value. */
gint64 wp_wire_int(const PGresult *result, int row, int column);
double wp_wire_real(const PGresult *result, int row, int column);
