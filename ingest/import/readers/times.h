/* ingest/import/readers/times.h: written times as Unix milliseconds, from 1970 to 9999. */
#pragma once
#include <glib.h>

#define WP_LOG_TIME_LENGTH 26

/* "10/Oct/2000:13:55:36 -0700"; the text may go on after it. */
gboolean wp_time_from_log(const char *text, gint64 *time);

/* ISO 8601, in UTC if it has no zone, or Unix seconds or milliseconds. */
gboolean wp_time_from_text(const char *text, gint64 *time);

gboolean wp_time_from_seconds(double seconds, gint64 *time);
