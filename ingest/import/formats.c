#include "ingest/import/formats.h"

#include "core/error.h"
#include "ingest/import/readers/bookmarks.h"
#include "ingest/import/readers/logs.h"
#include "ingest/import/readers/table.h"
#include "ingest/import/readers/times.h"

#define FORMAT_NAMES "combined, common, caddy, squid, trails, links or bookmarks"

enum {
    VISITOR,
    TIME,
    URL,
    REFERRER
};
enum {
    FROM,
    TO
};

static void take_view(WpImportJob *job, WpSourceFile *file, const WpRow *row) {
    WpCandidate view = {.file = file, .line = row->line, .hash_index = wp_spool_count(job->hashes)};
    const char *referrer = row->cells[REFERRER];
    if (!wp_time_from_text(row->cells[TIME], &view.time)) {
        wp_job_skip(job, WP_SKIPPED_TIME, file, row->line);
        return;
    }
    const char *const fields[] = {row->cells[VISITOR], row->cells[URL], referrer};
    guint64 hash = wp_digest_of((guint64)view.time, fields, G_N_ELEMENTS(fields));
    wp_spool_add(job->hashes, &hash);
    file->readable_lines++;
    if (!(view.page = wp_job_place(job, row->cells[URL], FALSE, file, row->line)))
        return;
    if (referrer && *referrer && !g_str_equal(referrer, "-"))
        wp_places_find(job->places, referrer, FALSE, &view.referrer);
    view.client.browser = wp_digest_of(0, &row->cells[VISITOR], 1);
    wp_site_choice_witness(job->site, view.client.browser, view.page, view.referrer);
    view.flags = WP_VIEW_SERVED | (referrer ? 0 : WP_VIEW_BY_TIME);
    file->views++;
    file->time_sum += (double)view.time;
    wp_spool_add(job->candidates, &view);
}

static void take_link(WpImportJob *job, WpSourceFile *file, const WpRow *row) {
    WpListEntry entry = {.file = file, .line = row->line};
    file->readable_lines++;
    if ((entry.from = wp_job_place(job, row->cells[FROM], FALSE, file, row->line)) &&
        (entry.to = wp_job_place(job, row->cells[TO], FALSE, file, row->line))) {
        wp_site_choice_witness(job->site, 0, entry.from, NULL);
        g_array_append_val(job->entries, entry);
    }
}

/* A log has a parser, a table has columns, and bookmarks have neither. */
typedef struct {
    const char *name;
    WpLogParser parse;
    WpAgentUse agents; /* when the format is named */
    WpColumns columns;
    void (*take_row)(WpImportJob *job, WpSourceFile *file, const WpRow *row);
    const char *wanted;
} Format;

static const Format formats[] = {
    {"trails", .columns = {{"visitor", "time", "url", "referrer"}, 3}, .take_row = take_view,
     .wanted = "a visitor, a time and a url in each row, the time in ISO 8601 (2025-03-31T14:05:00Z) or Unix "
               "seconds"},
    {"links", .columns = {{"from", "to"}, 2}, .take_row = take_link,
     .wanted = "the columns from and to, filled in"},
    {"combined", wp_log_parse_common, WP_AGENTS_REQUIRED, .wanted = "lines with a referrer and an agent"},
    {"common", wp_log_parse_common, WP_AGENTS_IGNORED, .wanted = "lines in Common Log Format"},
    {"caddy", wp_log_parse_caddy, .wanted = "Caddy's JSON access log"},
    {"squid", wp_log_parse_squid, .wanted = "Squid's native access log"},
    {"bookmarks", .wanted = "a browser's HTML export"},
};

static const Format *named(const char *name) {
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_str_equal(formats[i].name, name))
            return &formats[i];
    return NULL;
}

gboolean wp_check_format_name(const char *name, GError **error) {
    return !name || named(name) || wp_refuse(error, "there is no format \"%s\"; give " FORMAT_NAMES, name);
}

static gboolean fits(const Format *format, GStrv first_lines) {
    if (format->take_row) {
        g_autoptr(WpTableReader) reader = wp_table_reader_new(&format->columns, first_lines);
        return reader != NULL;
    }
    if (!format->parse)
        return wp_looks_like_bookmarks(first_lines);
    for (; *first_lines; first_lines++) {
        g_autofree char *copy = g_strdup(*first_lines);
        g_auto(WpLogLine) line = {0};
        if (format->parse(copy, &line))
            return TRUE;
    }
    return FALSE;
}

static const Format *recognise(GStrv first_lines) {
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
        if (fits(&formats[i], first_lines))
            return &formats[i];
    return NULL;
}

static void read_table(WpImportJob *job, WpSourceFile *file, WpInput *input, const Format *format,
                       GStrv first_lines) {
    g_autoptr(WpTableReader) reader = wp_table_reader_new(&format->columns, first_lines);
    file->lines = !reader;
    for (WpRow row; reader && wp_table_reader_next(reader, input, &row);) {
        wp_job_show_reading(job, input, ++file->lines);
        if (row.is_readable)
            format->take_row(job, file, &row);
        else
            wp_job_skip(job, WP_SKIPPED_UNREADABLE, file, row.line);
    }
}

gboolean wp_read_file(WpImportJob *job, guint index, GError **error) {
    WpSourceFile *file = &job->files[index];
    g_autoptr(WpInput) input = wp_input_open(job->plan->files[index], error);
    if (!input)
        return FALSE;
    g_auto(GStrv) first_lines = wp_input_peek(input);
    if (!*first_lines)
        return TRUE;
    const Format *format = job->plan->format ? named(job->plan->format) : recognise(first_lines);
    if (!format)
        return wp_fail(
            error,
            "%s begins with no log line, bookmark, or header with visitor, time and url or with from and to; "
            "add the header, or name its format with --format: " FORMAT_NAMES,
            file->name);
    file->first_hash = wp_spool_count(job->hashes);
    if (format->parse)
        wp_read_log(job, file, input, format->parse,
                    job->plan->format ? format->agents : WP_AGENTS_IF_LOGGED);
    else if (format->take_row)
        read_table(job, file, input, format, first_lines);
    else if (!wp_read_bookmarks(job, file, input, error))
        return FALSE;
    file->hashes = wp_spool_count(job->hashes) - file->first_hash;
    job->done_bytes += wp_input_bytes_read(input);
    job->summary->lines += file->lines;
    if (!wp_input_succeeded(input, error) || !wp_spool_succeeded(job->hashes, error) ||
        !wp_spool_succeeded(job->candidates, error))
        return FALSE;
    return file->readable_lines > 0 || file->lines == 0 ||
           wp_fail(error, "%s has no line that can be read as %s; it needs %s", file->name, format->name,
                   format->wanted);
}
