/* store/db/pg_session.h: one connection to PostgreSQL, on which nothing waits without end.
 * Errors: each is one line that begins "cannot use" and `shown`. After one, close the session. */
#pragma once
#include <glib.h>
#include <libpq-fe.h>

#define WP_PG_LOCK_NOT_AVAILABLE "55P03"

typedef struct {
    PGconn *conn;      /* NULL while closed; else non-blocking and in pipeline mode */
    const char *shown; /* the URL without its password */
    gboolean has_opened;
    gboolean has_no_timeout;              /* a statement may take any time */
    gboolean lacks_database, lacks_table; /* as of the last failure */
} WpPgSession;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

/* Explains a failed result, or with NULL the connection's own failure. Gives FALSE. */
gboolean wp_pg_session_fail(const WpPgSession *session, const PGresult *result, GError **error);

/* The statement that tells the server of `has_no_timeout`. */
const char *wp_pg_timeout_statement(const WpPgSession *session);

/* Sends what is queued, and waits until PQgetResult would not. */
gboolean wp_pg_session_await(WpPgSession *session, GError **error);

/* Runs any number of statements. Nothing may be under way. */
gboolean wp_pg_session_run_script(WpPgSession *session, const char *text, GError **error);

/* A refusal of the user or the database is WP_ERROR_FAILED the first time. All else is trouble. */
gboolean wp_pg_session_open(WpPgSession *session, const char *url, GError **error);

/* For an idle session: FALSE if the server has hung up. */
gboolean wp_pg_session_is_alive(WpPgSession *session);
