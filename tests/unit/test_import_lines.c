/* The readers of log lines and times, and the file that sorts what they find. */
#include <string.h>

#include "ingest/import/log_formats.h"
#include "ingest/import/record_file.h"

#define WHEN " [01/Mar/2025:10:00:00 +0000] "
#define MARCH_FIRST G_GINT64_CONSTANT(1740823200000)

/* "client|host|target|status|referrer|agent|forwarded", with ~ for a field that the line lacks. */
static char *fields_of(const char *format, const char *text) {
    g_autofree char *copy = g_strdup(text);
    g_auto(WpLogLine) line = {0};
    if (!wp_log_format_named(format)->parse(copy, &line))
        return NULL;
    g_assert_cmpint(line.time, ==, MARCH_FIRST);
    return g_strdup_printf("%s|%s|%s|%u|%s|%s|%s", line.client, line.host ? line.host : "~", line.target,
                           line.status, line.referrer ? line.referrer : "~", line.agent ? line.agent : "~",
                           line.forwarded ? line.forwarded : "~");
}

static void test_lines_give_their_fields(void) {
    static const struct {
        const char *name;
        const char *format;
        const char *text, *fields;
    } rows[] = {
        {"common", "common", "h - -" WHEN "\"GET /a HTTP/1.0\" 200 -", "h|~|/a|200|~|~|~"},
        {"dashes", "common", "h - -" WHEN "\"-\" 400 0 \"-\" \"-\"", "h|~||400|||~"},
        {"escapes", "common",
         "h - -" WHEN "\"GET /caf\\xC3\\xA9 HTTP/1.1\" 200 1 \"r\" \"a \\\" b \\x22 c\\\\\"",
         "h|~|/café|200|r|a \" b \" c\\|~"},
        {"an escaped zero stays text", "common", "h - -" WHEN "\"GET /a\\x00b HTTP/1.1\" 200 1",
         "h|~|/a\\x00b|200|~|~|~"},
        {"a space in the target", "common", "h - -" WHEN "\"GET /a b HTTP/1.1\" 200 1", "h|~|/a b|200|~|~|~"},
        {"no protocol", "common", "h - -" WHEN "\"GET /a\" 200 1", "h|~|/a|200|~|~|~"},
        {"a user with spaces", "common", "h - Ann [B] Lee" WHEN "\"GET /a\" 200 1", "h|~|/a|200|~|~|~"},
        {"a virtual host", "common", "x.org:443 ::1 - ann" WHEN "\"GET /a\" 200 1",
         "::1|x.org:443|/a|200|~|~|~"},
        {"a list as the client", "common", "192.0.2.1, 10.0.0.1 - -" WHEN "\"GET /a\" 200 1",
         "192.0.2.1,,10.0.0.1|~|/a|200|~|~|~"},
        {"trailing fields", "common",
         "h - -" WHEN "\"GET /a\" 200 1 \"r\" \"a\" 0.003 \"192.0.2.1, 10.0.0.1\" x",
         "h|~|/a|200|r|a|192.0.2.1, 10.0.0.1"},
        {"cut in the agent", "common", "h - -" WHEN "\"GET /a\" 200 1 \"r\" \"Moz", NULL},
        {"cut in the status", "common", "h - -" WHEN "\"GET /a\" 20", NULL},
        {"cut in the time", "common", "h - - [01/Mar/2025:10:00:00 +00", NULL},
        {"squid", "squid", "1740823200.000    12 ::1 TCP_MISS/304 9 GET http://x.org/a - HIER_NONE/- -",
         "::1|~|http://x.org/a|304|~|~|~"},
        {"caddy", "caddy",
         "{\"ts\":1740823200,\"status\":200,\"request\":{\"remote_addr\":\"[::1]:5\",\"method\":\"GET\","
         "\"host\":\"x.org\",\"uri\":\"/a\",\"headers\":{\"User-Agent\":[\"a\"]}}}",
         "[::1]:5|x.org|/a|200||a|~"},
        {"caddy's other messages", "caddy", "{\"ts\":1740823200,\"msg\":\"serving\"}", NULL},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *fields = fields_of(rows[i].format, rows[i].text);
        if (g_strcmp0(fields, rows[i].fields) != 0)
            g_test_fail_printf("row: %s gave %s", rows[i].name, fields ? fields : "nothing");
    }
}

static void test_spellings_of_one_time_agree(void) {
    static const char *const same[] = {"1740823200",
                                       "1740823200.0",
                                       "1740823200000",
                                       "2025-03-01T10:00:00Z",
                                       "2025-03-01 10:00",
                                       "2025/03/01 10:00:00",
                                       "2025-03-01T11:30:00+01:30",
                                       "2025-03-01 9:00:00 -0100",
                                       "2025-03-01 10:00:00 UTC",
                                       "20250301T100000Z"};
    static const char *const unclear[] = {
        "",   "01/03/2025 10:00",     "2025-03-01",           "1.74E+09",
        "-5", "2025-02-30T10:00:00Z", "1969-12-31T23:59:59Z", "99999999999999999999"};
    gint64 time;
    for (gsize i = 0; i < G_N_ELEMENTS(same); i++)
        if (!wp_time_from_text(same[i], &time) || time != MARCH_FIRST)
            g_test_fail_printf("row: %s", same[i]);
    for (gsize i = 0; i < G_N_ELEMENTS(unclear); i++)
        if (wp_time_from_text(unclear[i], &time))
            g_test_fail_printf("row: %s", unclear[i]);
}

static void test_log_times_in_any_zone_are_true_times(void) {
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        gint64 seconds = g_rand_int(chance);
        g_autoptr(GTimeZone) zone = g_time_zone_new_offset(g_rand_int_range(chance, -48, 57) * 15 * 60);
        g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(seconds);
        g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, zone);
        g_autofree char *text = g_date_time_format(local, "%d/%b/%Y:%H:%M:%S %z");
        gint64 time = 0;
        g_assert_true(wp_time_from_log(text, &time));
        g_assert_cmpint(time, ==, seconds * 1000);
    }
}

static int by_value(const void *left, const void *right) {
    return *(const int *)left - *(const int *)right;
}

static void test_a_spool_sorts_more_than_it_holds_in_memory(void) {
    const int count = 100003;
    g_autoptr(WpRecordFile) file = wp_record_file_new(sizeof(int), by_value);
    for (int i = 0; i < count; i++)
        wp_record_file_add(file, &(int){(int)((gint64)i * 7919 % count)});
    int expected = 0;
    for (int value; wp_record_file_next(file, &value); expected++)
        g_assert_cmpint(value, ==, expected);
    g_assert_cmpint(expected, ==, count);
    g_assert_true(wp_record_file_succeeded(file, NULL));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/import/lines-give-their-fields", test_lines_give_their_fields);
    g_test_add_func("/import/spellings-of-one-time-agree", test_spellings_of_one_time_agree);
    g_test_add_func("/import/log-times-are-true-times", test_log_times_in_any_zone_are_true_times);
    g_test_add_func("/import/file-sorts", test_a_spool_sorts_more_than_it_holds_in_memory);
    return g_test_run();
}
