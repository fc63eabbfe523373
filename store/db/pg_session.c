#include "store/db/pg_session.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

#include "core/error.h"

#define CONNECT_SECONDS 4
/* The kernel of a frozen server still answers TCP's probes, so only its silence gives it away. */
#define SILENCE_SECONDS 10
#define OLDEST_SERVER 140000

/* Every statement is written for an index. Left to its statistics, PostgreSQL would keep the plan that it
 * made while a table was empty. */
static const char SETTINGS[] =
    "SET lock_timeout = '5s'; SET idle_session_timeout = 0;"
    "SET idle_in_transaction_session_timeout = '10min'; SET client_connection_check_interval = '2s';"
    "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;"
    "SET tcp_user_timeout = '30s'; SET client_min_messages = error;"
    "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET jit = off;"
    "SET max_parallel_workers_per_gather = 0";

typedef struct {
    const char *state; /* how an SQLSTATE begins */
    WpErrorCode code;
    const char *cure;
} Diagnosis;

static const Diagnosis *diagnose(const char *state) {
    static const Diagnosis known[] = {
        {"28", WP_ERROR_FAILED, "check the user, and give its password in PGPASSWORD or ~/.pgpass"},
        {"3D", WP_ERROR_FAILED, "create the database with createdb, or name another with --db"},
        {"3F", WP_ERROR_FAILED, "make this user the owner of the database"},
        {"42501", WP_ERROR_FAILED, "make this user the owner of the database and its tables"},
        {WP_PG_LOCK_NOT_AVAILABLE, WP_ERROR_STORE_TROUBLE,
         "the database is locked, so end the other program that holds it"},
        {"25006", WP_ERROR_STORE_TROUBLE, "name the primary server, which takes writes"},
        {"53", WP_ERROR_STORE_TROUBLE, "check the server's disk, memory and max_connections"},
        {"08", WP_ERROR_STORE_TROUBLE, NULL},
        {"25P03", WP_ERROR_STORE_TROUBLE, NULL},
        {"40", WP_ERROR_STORE_TROUBLE, NULL},
        {"57", WP_ERROR_STORE_TROUBLE, NULL},
        {"58", WP_ERROR_STORE_TROUBLE, NULL},
        {"", WP_ERROR_FAILED, "restore it from a backup, or name another with --db"},
    };
    const Diagnosis *diagnosis = known;
    while (!g_str_has_prefix(state, diagnosis->state))
        diagnosis++;
    return diagnosis;
}

static gboolean explain(const WpPgSession *session, const char *state, const char *message, GError **error) {
    const Diagnosis *diagnosis = diagnose(state);
    g_autofree char *cause = g_utf8_make_valid(message, (gssize)strcspn(message, "\n"));
    g_set_error(error, WP_ERROR, diagnosis->code, "cannot use %s: %s; %s", session->shown, cause,
                diagnosis->cure ? diagnosis->cure : "check that PostgreSQL runs and can be reached");
    return FALSE;
}

gboolean wp_pg_session_fail(const WpPgSession *session, const PGresult *result, GError **error) {
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    return state ? explain(session, state, PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY), error)
                 : explain(session, "08", PQerrorMessage(session->conn), error);
}

/* libpq tells why the server turned a connection away only in a verbose message, which can be asked for
 * only after the first attempt. */
static const char *reason_for_refusal(PGconn *conn) {
    static const char *const lasting[] = {"28P01", "28000", "3D000", "42501"};
    if (PQconnectionNeedsPassword(conn))
        return "28";
    PQsetErrorVerbosity(conn, PQERRORS_VERBOSE);
    PQreset(conn);
    for (gsize i = 0; i < G_N_ELEMENTS(lasting); i++) {
        g_autofree char *mark = g_strdup_printf(" %s: ", lasting[i]);
        if (strstr(PQerrorMessage(conn), mark))
            return lasting[i];
    }
    return "08";
}

static void ignore_notice(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const char *message) {
}

static gboolean connect_to(WpPgSession *session, const char *url, GError **error) {
    /* The URL may override what stands before it. */
    const char *const names[] = {"connect_timeout",  "keepalives_idle",  "keepalives_interval",
                                 "keepalives_count", "tcp_user_timeout", "fallback_application_name",
                                 "dbname",           "client_encoding",  NULL};
    const char *const values[] = {
        G_STRINGIFY(CONNECT_SECONDS), "10", "5", "3", "30000", "wornpath", url, "UTF8", NULL};
    gint64 start = g_get_monotonic_time();
    session->conn = PQconnectdbParams(names, values, TRUE);
    PQsetNoticeProcessor(session->conn, ignore_notice, NULL);
    session->lacks_database = FALSE;
    if (PQstatus(session->conn) == CONNECTION_OK)
        return TRUE;
    g_autofree char *message = g_strdup(PQerrorMessage(session->conn));
    gboolean was_answered = g_get_monotonic_time() - start < (gint64)CONNECT_SECONDS * G_USEC_PER_SEC / 2;
    const char *reason = was_answered ? reason_for_refusal(session->conn) : "08";
    session->lacks_database = g_str_equal(reason, "3D000");
    return explain(session, session->has_opened ? "08" : reason, message, error);
}

const char *wp_pg_timeout_statement(const WpPgSession *session) {
    return session->has_no_timeout ? "SET statement_timeout = 0" : "SET statement_timeout = '10min'";
}

gboolean wp_pg_session_await(WpPgSession *session, GError **error) {
    while (PQisBusy(session->conn)) {
        int unsent = PQflush(session->conn);
        if (unsent < 0)
            return wp_pg_session_fail(session, NULL, error);
        if (!PQisBusy(session->conn)) /* flushing reads too */
            break;
        struct pollfd socket = {.fd = PQsocket(session->conn), .events = unsent ? POLLIN | POLLOUT : POLLIN};
        int ready = poll(&socket, 1, session->has_no_timeout ? -1 : SILENCE_SECONDS * 1000);
        if (ready == 0)
            return explain(session, "08",
                           "the server has not answered for " G_STRINGIFY(SILENCE_SECONDS) " seconds", error);
        if (ready < 0 && errno != EINTR)
            return explain(session, "08", g_strerror(errno), error);
        if (!PQconsumeInput(session->conn))
            return wp_pg_session_fail(session, NULL, error);
    }
    return TRUE;
}

gboolean wp_pg_session_run_script(WpPgSession *session, const char *text, GError **error) {
    if (!PQexitPipelineMode(session->conn) || !PQsendQuery(session->conn, text))
        return wp_pg_session_fail(session, NULL, error);
    while (wp_pg_session_await(session, error)) {
        g_autoptr(PGresult) result = PQgetResult(session->conn);
        if (!result)
            return PQenterPipelineMode(session->conn) || wp_pg_session_fail(session, NULL, error);
        if (PQresultStatus(result) == PGRES_FATAL_ERROR)
            return wp_pg_session_fail(session, result, error);
    }
    return FALSE;
}

gboolean wp_pg_session_open(WpPgSession *session, const char *url, GError **error) {
    if (!connect_to(session, url, error))
        return FALSE;
    const char *encoding = PQparameterStatus(session->conn, "server_encoding");
    if (g_strcmp0(encoding, "UTF8") != 0)
        return wp_fail(error,
                       "cannot use %s: its encoding is %s; make a database with createdb --encoding=UTF8 "
                       "--template=template0",
                       session->shown, encoding);
    if (PQserverVersion(session->conn) < OLDEST_SERVER)
        return wp_fail(error, "cannot use %s: its PostgreSQL is too old; use version %d or later",
                       session->shown, OLDEST_SERVER / 10000);
    session->has_opened = TRUE;
    PQsetnonblocking(session->conn, TRUE);
    return wp_pg_session_run_script(session, SETTINGS, error) &&
           wp_pg_session_run_script(session, wp_pg_timeout_statement(session), error);
}

gboolean wp_pg_session_is_alive(WpPgSession *session) {
    return poll(&(struct pollfd){.fd = PQsocket(session->conn), .events = POLLRDHUP}, 1, 0) <= 0;
}
