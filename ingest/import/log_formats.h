/* ingest/import/log_formats.h: one line of a server's or proxy's log, in any format, as the same fields.
 * Ownership: a parser cuts the line up in place, and the fields point into it or into `document`. */
#pragma once
#include <glib.h>
#include <jansson.h>

/* A field that the line does not have is NULL; one that it logs as absent is "". */
typedef struct {
    gint64 time; /* Unix milliseconds */
    guint status;
    const char *client, *method, *target;
    const char *forwarded; /* as X-Forwarded-For, if it is one */
    const char *host;      /* perhaps with a port */
    const char *referrer, *agent, *content_type;
    gboolean is_plain_http;
    gboolean has_inner_port; /* `host` has the server's port, which behind a proxy is not the readers' */
    gboolean is_background;  /* a script's request, a frame or a prefetch */
    gboolean opts_out;       /* Sec-GPC */
    gboolean is_reload;
    gboolean has_credentials; /* as far as the line shows */
    json_t *document;
} WpLogLine;

typedef enum {
    WP_AGENTS_IF_LOGGED,
    WP_AGENTS_REQUIRED,
    WP_AGENTS_IGNORED,
} WpAgentUse;

typedef struct {
    const char *name; /* for --format */
    /* FALSE if the line is not in this format. Else it has at least `time`, `status`, `client`, `method` and
     * `target`, and both or neither of `referrer` and `agent`. */
    gboolean (*parse)(char *text, WpLogLine *line);
    const char *wanted;      /* ends the message "FILE has no line that can be read as NAME; it needs ..." */
    WpAgentUse agents;       /* of User-Agents and referrers, when --format names it */
    gboolean has_many_sites; /* it is a forward proxy's */
} WpLogFormat;

/* Up to one without a name. */
const WpLogFormat *wp_log_formats(void);
/* NULL if there is none. */
const WpLogFormat *wp_log_format_named(const char *name);

/* Written times, from 1970 to 9999, as Unix milliseconds. */

/* "10/Oct/2000:13:55:36 -0700"; the text may go on after it. */
gboolean wp_time_from_log(const char *text, gint64 *time);

/* ISO 8601, in UTC if it has no zone, or Unix seconds or milliseconds. */
gboolean wp_time_from_text(const char *text, gint64 *time);

void wp_log_line_clear(WpLogLine *line);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpLogLine, wp_log_line_clear)
