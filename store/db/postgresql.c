#include "store/db/postgresql.h"

#include <string.h>

#include "core/error.h"
#include "store/db/pg_session.h"

/* Values in PostgreSQL's binary form. */

#define MOST_PARAMETERS 32

/* A statement's values, as libpq takes them. They point into the struct itself, and at the caller's text. */
typedef struct {
    int count;
    Oid types[MOST_PARAMETERS];
    const char *values[MOST_PARAMETERS];
    int lengths[MOST_PARAMETERS], formats[MOST_PARAMETERS];
    guint64 numbers[MOST_PARAMETERS];
    char *repaired[MOST_PARAMETERS];
} Parameters;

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

static void set_value(Parameters *parameters, int i, Oid type, const void *bytes, gsize length) {
    parameters->types[i] = type;
    parameters->values[i] = bytes;
    parameters->lengths[i] = (int)length;
    parameters->formats[i] = 1;
}

static void set_number(Parameters *parameters, int i, Oid type, Number number) {
    parameters->numbers[i] = GUINT64_TO_BE((guint64)number.integer);
    set_value(parameters, i, type, &parameters->numbers[i], sizeof number);
}

static void set_text(Parameters *parameters, int i, const char *text) {
    if (text && !g_utf8_validate(text, -1, NULL))
        text = parameters->repaired[i] = g_utf8_make_valid(text, -1);
    set_value(parameters, i, TEXT, text, text ? strlen(text) : 0);
}

static void parameters_clear(Parameters *parameters) {
    while (parameters->count > 0)
        g_clear_pointer(&parameters->repaired[--parameters->count], g_free);
}

/* Replaces what it held. In text that is not UTF-8, which PostgreSQL refuses, U+FFFD stands for bad bytes. */
static void parameters_set(Parameters *parameters, const WpSqlValue *values) {
    parameters_clear(parameters);
    for (const WpSqlValue *value = values; value->type; value++) {
        int i = parameters->count++;
        g_assert(i < MOST_PARAMETERS);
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

/* The driver. */

#define MOST_UNANSWERED 500
#define LOCK_POLL_MICROSECONDS 100000
/* The two halves of an advisory lock's key. */
#define WRITERS_LOCK G_STRINGIFY(WP_APPLICATION_ID) ", 1"
#define IMPORT_LOCK G_STRINGIFY(WP_APPLICATION_ID) ", 2"
#define UNDEFINED_TABLE "42P01"
#define FROZEN_AFTER "'10s'"

typedef struct {
    WpRows rows;
    char name[16];
    char *text;
    gboolean gives_rows;
    gboolean is_prepared; /* in the present session */
    gboolean is_due;      /* bound, and not yet sent */
    Parameters parameters;
    PGresult *result; /* holds the present row */
    int row;
    PGresult *rest; /* rows that had to be read before another statement could run */
} Statement;

typedef struct {
    WpPgSession session;
    char *url;
    GHashTable *statements; /* by the address of their text */
    guint unanswered;       /* commands in the pipeline */
    Statement *arriving;    /* the last of them, if its rows have been asked for */
    gboolean is_in_transaction, was_locked_out;
    gboolean has_import_lock;
} Connection;

static void drop_rows(Statement *statement) {
    g_clear_pointer(&statement->result, PQclear);
    g_clear_pointer(&statement->rest, PQclear);
}

static void free_statement(void *data) {
    Statement *statement = data;
    drop_rows(statement);
    parameters_clear(&statement->parameters);
    g_free(statement->text);
    g_free(statement);
}

static void unprepare(G_GNUC_UNUSED void *text, void *statement, G_GNUC_UNUSED void *data) {
    ((Statement *)statement)->is_prepared = FALSE;
}

/* Gives FALSE. */
static gboolean hang_up(Connection *connection) {
    g_clear_pointer(&connection->session.conn, PQfinish);
    g_hash_table_foreach(connection->statements, unprepare, NULL);
    connection->unanswered = 0;
    connection->arriving = NULL;
    return FALSE;
}

static gboolean fail(WpStore *store, const PGresult *result) {
    Connection *connection = store->connection;
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    connection->was_locked_out = g_strcmp0(state, WP_PG_LOCK_NOT_AVAILABLE) == 0;
    connection->session.lacks_table = g_strcmp0(state, UNDEFINED_TABLE) == 0;
    wp_pg_session_fail(&connection->session, result, &store->failure);
    return hang_up(connection);
}

/* A command's results end with NULL. */
static gboolean take_result(WpStore *store, PGresult **result) {
    Connection *connection = store->connection;
    if (!wp_pg_session_await(&connection->session, &store->failure))
        return hang_up(connection);
    g_autoptr(PGresult) taken = PQgetResult(connection->session.conn);
    if (taken ? PQresultStatus(taken) == PGRES_FATAL_ERROR
              : PQstatus(connection->session.conn) != CONNECTION_OK)
        return fail(store, taken);
    *result = g_steal_pointer(&taken);
    return TRUE;
}

static gboolean skip_answers(WpStore *store, guint leave) {
    Connection *connection = store->connection;
    while (connection->unanswered > leave) {
        g_autoptr(PGresult) result = NULL;
        if (!take_result(store, &result))
            return FALSE;
        connection->unanswered -= !result || PQresultStatus(result) == PGRES_PIPELINE_SYNC;
    }
    return TRUE;
}

/* Has the server answer all that was sent. Its mark counts as a command. */
static gboolean ask_for_answers(WpStore *store) {
    Connection *connection = store->connection;
    connection->unanswered++;
    return PQpipelineSync(connection->session.conn) || fail(store, NULL);
}

/* NULL after the last, and then the pipeline is empty. */
static PGresult *take_row(WpStore *store) {
    g_autoptr(PGresult) result = NULL;
    if (!take_result(store, &result))
        return NULL;
    if (PQresultStatus(result) == PGRES_SINGLE_TUPLE)
        return g_steal_pointer(&result);
    ((Connection *)store->connection)->arriving = NULL;
    skip_answers(store, 0);
    return NULL;
}

static void keep_row(Statement *statement, const PGresult *row) {
    if (!statement->rest)
        statement->rest = PQcopyResult(row, PG_COPYRES_ATTRS);
    int place = PQntuples(statement->rest);
    for (int column = 0; column < PQnfields(row); column++)
        if (!PQsetvalue(statement->rest, place, column,
                        PQgetisnull(row, 0, column) ? NULL : PQgetvalue(row, 0, column),
                        PQgetlength(row, 0, column)))
            g_error("out of memory for the rows of a statement");
}

static gboolean clear_the_way(WpStore *store) {
    Connection *connection = store->connection;
    while (connection->arriving) {
        g_autoptr(PGresult) row = take_row(store);
        if (row && connection->arriving->result)
            keep_row(connection->arriving, row);
    }
    return !store->failure;
}

static gboolean empty_pipeline(WpStore *store) {
    const Connection *connection = store->connection;
    return clear_the_way(store) &&
           (!connection->unanswered || (ask_for_answers(store) && skip_answers(store, 0)));
}

static gboolean renew_hold(WpStore *store) {
    Connection *connection = store->connection;
    g_autoptr(GString) locks = g_string_new("SELECT pg_advisory_unlock_all()");
    for (const gint64 *key = store->held; key && *key; key++)
        g_string_append_printf(
            locks, "; SELECT pg_advisory_lock_shared(CAST(%" G_GINT64_FORMAT " AS BIGINT))", *key);
    return !store->held || wp_pg_session_run_script(&connection->session, locks->str, &store->failure);
}

/* Outside a transaction, nothing is lost by a new session, but the import lock. */
static gboolean ensure_session(WpStore *store) {
    Connection *connection = store->connection;
    WpPgSession *session = &connection->session;
    if (!clear_the_way(store))
        return FALSE;
    if (session->conn && (connection->is_in_transaction || wp_pg_session_is_alive(session)))
        return TRUE;
    hang_up(connection);
    if (!connection->is_in_transaction && !connection->has_import_lock)
        return (wp_pg_session_open(session, connection->url, &store->failure) && renew_hold(store)) ||
               hang_up(connection);
    wp_sql_fail(store, WP_ERROR_STORE_TROUBLE, "cannot use %s: the connection was lost; try again",
                store->location);
    return FALSE;
}

static gboolean send_statement(WpStore *store, Statement *statement) {
    Connection *connection = store->connection;
    const Parameters *with = &statement->parameters;
    if (!ensure_session(store))
        return FALSE;
    PGconn *conn = connection->session.conn;
    if (!statement->is_prepared) {
        if (!PQsendPrepare(conn, statement->name, statement->text, with->count, with->types))
            return fail(store, NULL);
        statement->is_prepared = TRUE;
        connection->unanswered++;
    }
    connection->unanswered++;
    return PQsendQueryPrepared(conn, statement->name, with->count, with->values, with->lengths, with->formats,
                               1) ||
           fail(store, NULL);
}

/* FALSE if no rows will come. */
static gboolean start(WpStore *store, Statement *statement) {
    Connection *connection = store->connection;
    statement->is_due = FALSE;
    if (!send_statement(store, statement))
        return FALSE;
    if (!statement->gives_rows) {
        if (!connection->is_in_transaction || connection->unanswered >= MOST_UNANSWERED)
            empty_pipeline(store);
        return FALSE;
    }
    if (!ask_for_answers(store) || !skip_answers(store, 2)) /* the statement's own, and the mark */
        return FALSE;
    if (!PQsetSingleRowMode(connection->session.conn))
        return fail(store, NULL);
    connection->arriving = statement;
    return TRUE;
}

static gboolean step(WpStore *store, WpRows *rows) {
    const Connection *connection = store->connection;
    Statement *statement = (Statement *)rows;
    if (statement->is_due) {
        if (!start(store, statement))
            return FALSE;
    } else if (!statement->result) {
        return FALSE;
    } else if (++statement->row < PQntuples(statement->result)) {
        return TRUE;
    }
    PQclear(statement->result);
    statement->result =
        connection->arriving == statement ? take_row(store) : g_steal_pointer(&statement->rest);
    statement->row = 0;
    return statement->result != NULL;
}

static void stop(WpRows *rows) {
    drop_rows((Statement *)rows);
}

static WpRows *bind_values(WpStore *store, const char *text, const WpSqlValue *values) {
    Connection *connection = store->connection;
    Statement *statement = g_hash_table_lookup(connection->statements, text);
    if (!statement) {
        g_autoptr(GRegex) placeholder = g_regex_new("\\?(?=[0-9])", 0, 0, NULL);
        statement = g_new0(Statement, 1);
        statement->rows.driver = store->driver;
        g_snprintf(statement->name, sizeof statement->name, "s%u", g_hash_table_size(connection->statements));
        statement->text = g_regex_replace_literal(placeholder, text, -1, 0, "$", 0, NULL);
        statement->gives_rows = !g_regex_match_simple(
            "^(INSERT|UPDATE|DELETE|BEGIN|COMMIT)\\b(?!.*\\bRETURNING\\b)", text, G_REGEX_DOTALL, 0);
        g_hash_table_insert(connection->statements, (void *)text, statement);
    }
    drop_rows(statement);
    parameters_set(&statement->parameters, values);
    statement->is_due = TRUE;
    return &statement->rows;
}

static void script(WpStore *store, const char *text) {
    Connection *connection = store->connection;
    if (ensure_session(store) && empty_pipeline(store) &&
        !wp_pg_session_run_script(&connection->session, text, &store->failure))
        hang_up(connection);
}

/* The server's own timeout misses a process that froze while it was sending. */
static void evict_frozen_writer(WpStore *store) {
    wp_sql_run(store,
               "SELECT count(pg_terminate_backend(pid)) FROM pg_locks JOIN pg_stat_activity USING (pid)"
               " WHERE locktype = 'advisory' AND (classid, objid) = (" WRITERS_LOCK ") AND granted"
               " AND datname = current_database() AND usename = current_user AND wait_event_type = 'Client'"
               " AND xact_start IS NOT NULL AND state_change < clock_timestamp() - interval " FROZEN_AFTER);
}

/* A writer sees what the one before it committed, since each of its statements takes a new snapshot. And the
 * lock is let go only once a commit is visible, so ids rise in the order of commits. */
static void begin(WpStore *store, gboolean for_writing) {
    Connection *connection = store->connection;
    if (for_writing && connection->was_locked_out) {
        connection->was_locked_out = FALSE;
        evict_frozen_writer(store);
    }
    if (store->failure || !ensure_session(store))
        return;
    connection->is_in_transaction = TRUE;
    if (!for_writing) {
        wp_sql_run(store, "BEGIN ISOLATION LEVEL REPEATABLE READ");
        return;
    }
    wp_sql_run(store, "BEGIN ISOLATION LEVEL READ COMMITTED");
    wp_sql_run(store, "SELECT 1, set_config('idle_in_transaction_session_timeout', " FROZEN_AFTER ", true),"
                      " pg_advisory_xact_lock(" WRITERS_LOCK ")");
}

static void drop_rows_of(G_GNUC_UNUSED void *text, void *statement, G_GNUC_UNUSED void *data) {
    drop_rows(statement);
}

static void end(WpStore *store) {
    Connection *connection = store->connection;
    g_hash_table_foreach(connection->statements, drop_rows_of, NULL);
    connection->is_in_transaction &= !store->failure;
    wp_sql_run(store, "COMMIT");
    if (store->failure || !empty_pipeline(store))
        hang_up(connection);
    connection->is_in_transaction = FALSE;
}

/* Big-endian and signed, of any width. */
static Number bits_of(const Statement *statement, int column) {
    const guint8 *bytes = (const guint8 *)PQgetvalue(statement->result, statement->row, column);
    int length = PQgetlength(statement->result, statement->row, column);
    guint64 bits = length > 0 && bytes[0] & 0x80 ? G_MAXUINT64 : 0;
    for (int i = 0; i < length; i++)
        bits = bits << 8 | bytes[i];
    return (Number){.integer = (gint64)bits};
}

/* Either reads any column of a number or a truth value. */
static gint64 get_int(WpRows *rows, int column) {
    const Statement *statement = (Statement *)rows;
    Oid type = PQftype(statement->result, column);
    g_return_val_if_fail(type != NUMERIC && type != FLOAT4, 0); /* the statement lacks a CAST */
    return type == FLOAT8 ? (gint64)bits_of(statement, column).real : bits_of(statement, column).integer;
}

static double get_real(WpRows *rows, int column) {
    const Statement *statement = (Statement *)rows;
    return PQftype(statement->result, column) == FLOAT8 ? bits_of(statement, column).real
                                                        : (double)get_int(rows, column);
}

static gboolean is_null(WpRows *rows, int column) {
    const Statement *statement = (Statement *)rows;
    return PQgetisnull(statement->result, statement->row, column);
}

/* libpq ends a binary value with a NUL too. */
static const char *get_text(WpRows *rows, int column) {
    const Statement *statement = (Statement *)rows;
    return is_null(rows, column) ? NULL : PQgetvalue(statement->result, statement->row, column);
}

static const void *get_blob(WpRows *rows, int column) {
    return get_text(rows, column);
}

static gsize get_size(WpRows *rows, int column) {
    const Statement *statement = (Statement *)rows;
    return (gsize)PQgetlength(statement->result, statement->row, column);
}

static void lock_imports(WpStore *store) {
    while (!wp_sql_run(store, "SELECT pg_try_advisory_lock(" IMPORT_LOCK ")") && !store->failure)
        g_usleep(LOCK_POLL_MICROSECONDS);
    ((Connection *)store->connection)->has_import_lock = !store->failure;
}

static void unlock_imports(WpStore *store) {
    Connection *connection = store->connection;
    connection->has_import_lock = FALSE;
    hang_up(connection);
}

static void hold(WpStore *store) {
    Connection *connection = store->connection;
    if (ensure_session(store) && empty_pipeline(store) && !renew_hold(store))
        hang_up(connection);
}

/* pg_locks shows a 64-bit key in two halves, and with objsubid 1. */
static gboolean is_held(WpStore *store, guint32 number, guint32 but_by) {
    return wp_sql_run(store,
                      "SELECT count(*) FROM pg_locks JOIN pg_database ON pg_database.oid = database"
                      " WHERE locktype = 'advisory' AND datname = current_database() AND objsubid = 1"
                      " AND CAST(classid AS BIGINT) = ?1 AND CAST(objid AS BIGINT) != ?2",
                      number, but_by) != 0;
}

static void lift_timeout(WpStore *store, gboolean is_lifted) {
    ((Connection *)store->connection)->session.has_no_timeout = is_lifted;
    wp_sql_script(store, wp_pg_timeout_statement(&((Connection *)store->connection)->session));
}

/* Writes the small tables of keys afresh, without their dead rows. The log is not ours to purge. */
static void purge_journal(WpStore *store) {
    wp_sql_script(store, "VACUUM (FULL, SKIP_LOCKED) visitor_key, import_key");
    g_clear_error(&store->failure);
}

gboolean wp_postgresql_lacks_database(const WpStore *store) {
    return ((const Connection *)store->connection)->session.lacks_database;
}

gboolean wp_postgresql_lacks_something(const WpStore *store) {
    return wp_postgresql_lacks_database(store) ||
           ((const Connection *)store->connection)->session.lacks_table;
}

static void disconnect(WpStore *store) {
    Connection *connection = store->connection;
    g_clear_pointer(&connection->session.conn, PQfinish);
    g_hash_table_unref(connection->statements);
    g_free(connection->url);
    g_free(connection);
}

gboolean wp_postgresql_connect(WpStore *store, const char *url, GError **error) {
    static const WpDriver driver = {
        .is_postgresql = TRUE,
        .close = disconnect,
        .bind = bind_values,
        .step = step,
        .stop = stop,
        .script = script,
        .begin = begin,
        .end = end,
        .get_int = get_int,
        .get_real = get_real,
        .get_text = get_text,
        .get_blob = get_blob,
        .get_size = get_size,
        .is_null = is_null,
        .lock_imports = lock_imports,
        .unlock_imports = unlock_imports,
        .hold = hold,
        .is_held = is_held,
        .lift_timeout = lift_timeout,
        .purge_journal = purge_journal,
    };
    Connection *connection = g_new0(Connection, 1);
    connection->session.shown = store->location;
    connection->url = g_strdup(url);
    connection->statements = g_hash_table_new_full(NULL, NULL, NULL, free_statement);
    store->driver = &driver;
    store->connection = connection;
    ensure_session(store);
    return wp_sql_succeeded(store, error);
}
