/* store/drivers/driver.h: what store/sql.h and store/store.h ask of a database.
 * Errors: a driver keeps a failure in store->failure, and is asked for no statement while one is there. */
#pragma once
#include "store/sql.h"

#define WP_APPLICATION_ID 1466921582 /* "Worn" */

/* The first member of a driver's own record of a statement. */
struct WpRows {
    const WpDriver *driver;
};

struct WpDriver {
    gboolean is_postgresql;
    void (*close)(WpStore *store);

    WpRows *(*bind)(WpStore *store, const char *text, const WpSqlValue *values);
    gboolean (*step)(WpStore *store, WpRows *rows);
    void (*stop)(WpRows *rows);
    void (*script)(WpStore *store, const char *text);
    void (*begin)(WpStore *store, gboolean for_writing);
    /* Commits, or after a failure rolls back. */
    void (*end)(WpStore *store);

    gint64 (*get_int)(WpRows *rows, int column);
    double (*get_real)(WpRows *rows, int column);
    const char *(*get_text)(WpRows *rows, int column);
    const void *(*get_blob)(WpRows *rows, int column);
    gsize (*get_size)(WpRows *rows, int column);
    gboolean (*is_null)(WpRows *rows, int column);

    void (*take_turn)(WpStore *store);
    void (*end_turn)(WpStore *store);
    void (*hold)(WpStore *store); /* just what store->held lists */
    gboolean (*is_held)(WpStore *store, guint32 number, guint32 but_by);
    void (*set_patient)(WpStore *store, gboolean is_patient); /* may be NULL */
    void (*purge_journal)(WpStore *store);
};
