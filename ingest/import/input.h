/* ingest/import/input.h: the lines of a file or of standard input, compressed or not, in bounded memory. */
#pragma once
#include <glib.h>

#define WP_LONGEST_LINE (256 * 1024)

typedef struct WpInput WpInput;

typedef struct {
    char *text; /* without its ending; the caller may change it until the next call */
    gsize length;
    guint64 number;
    gboolean is_too_long; /* `text` is then empty */
} WpLine;

/* "-" is standard input. Text with UTF-16's byte order mark comes out as UTF-8. */
WpInput *wp_input_open(const char *file, GError **error);
void wp_input_free(WpInput *input);

/* A copy of the first lines, before any has been taken. */
GStrv wp_input_peek(const WpInput *input);

/* FALSE at the end, and after a failure, which wp_input_succeeded then reports. */
gboolean wp_input_next(WpInput *input, WpLine *line);
gboolean wp_input_succeeded(WpInput *input, GError **error);

/* Of the file as it is on disk. */
guint64 wp_input_bytes_read(const WpInput *input);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpInput, wp_input_free)
