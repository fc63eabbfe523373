/* store/db/postgresql.h: one connection to PostgreSQL, on which nothing waits without end.
 * Errors: every error is one line that begins "cannot use" and `shown`. After one, close the session. */
#pragma once
#include <glib.h>
#include <libpq-fe.h>

#include "store/db/sql.h"

typedef struct {
    PGconn *conn;      /* NULL while closed; else non-blocking and in pipeline mode */
    const char *shown; /* the URL without its password */
    gboolean has_opened;
    gboolean is_patient;                  /* a statement may take any time */
    gboolean lacks_database, lacks_table; /* as of the last failure */
} WpSession;

/* A refusal of the user or the database is WP_ERROR_FAILED the first time. All else is trouble. */
gboolean wp_session_open(WpSession *session, const char *url, GError **error);
void wp_session_close(WpSession *session);

/* The statement that tells the server of `is_patient`. */
const char *wp_session_patience(const WpSession *session);

/* For an idle session: FALSE if the server has hung up. */
gboolean wp_session_is_alive(WpSession *session);

/* Sends what is queued, and waits until PQgetResult would not. */
gboolean wp_session_await(WpSession *session, GError **error);

/* Runs any number of statements. Nothing may be under way. */
gboolean wp_session_run_script(WpSession *session, const char *text, GError **error);

/* Explains a failed result, or with NULL the connection's own failure. Gives FALSE. */
gboolean wp_session_fail(const WpSession *session, const PGresult *result, GError **error);

/* Whether the result is that of a wait for a lock that ran out. */
gboolean wp_session_was_locked_out(const PGresult *result);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

/* Values in PostgreSQL's binary form. */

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

/* A store in a PostgreSQL database.
 * Statements go down a pipeline, which is waited for only when rows are wanted, and rows are read as they
 * arrive. Any failure closes the connection, which rolls back; the next transaction opens another. */

/* Makes `store` a connection to the database, whatever that holds. */
gboolean wp_postgresql_connect(WpStore *store, const char *url, GError **error);

/* Whether the last failure came from a missing database; or from that or a missing table. */
gboolean wp_postgresql_lacks_database(const WpStore *store);
gboolean wp_postgresql_lacks_something(const WpStore *store);
