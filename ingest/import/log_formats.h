/* ingest/import/log_formats.h: written times as Unix milliseconds, from 1970 to 9999. */
#pragma once
#include <glib.h>
#include <jansson.h>

#define WP_LOG_TIME_LENGTH 26

/* "10/Oct/2000:13:55:36 -0700"; the text may go on after it. */
gboolean wp_time_from_log(const char *text, gint64 *time);

/* ISO 8601, in UTC if it has no zone, or Unix seconds or milliseconds. */
gboolean wp_time_from_text(const char *text, gint64 *time);

gboolean wp_time_from_seconds(double seconds, gint64 *time);

/* One line of a server's or proxy's log, in any format, as the same fields.
 * Ownership: the parsers cut the line up in place, and the fields point into it or into `document`. */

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

typedef gboolean (*WpLogParser)(char *text, WpLogLine *line);

/* Common format, with Combined's referrer and agent if they follow. */
gboolean wp_log_parse_common(char *text, WpLogLine *line);
gboolean wp_log_parse_caddy(char *text, WpLogLine *line);
gboolean wp_log_parse_squid(char *text, WpLogLine *line);

void wp_log_line_clear(WpLogLine *line);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpLogLine, wp_log_line_clear)
