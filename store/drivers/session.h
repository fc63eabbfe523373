/* store/drivers/session.h: one connection to PostgreSQL, on which nothing waits without end.
 * Errors: every error is one line that begins "cannot use" and `shown`. After one, close the session. */
#pragma once
#include <glib.h>
#include <libpq-fe.h>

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
