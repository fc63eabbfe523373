/* Log lines and times: a line that is read has its fields, within its own bytes, and a time in range. */
#include "ingest/import/log_formats.h"
#include "tests/fuzz/fuzz.h"

#define YEAR_10000_MS G_GINT64_CONSTANT(253402300800000)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (const WpLogFormat *format = wp_log_formats(); format->name; format++) {
        g_autofree char *text = fuzz_text(data, size);
        g_auto(WpLogLine) line = {0};
        if (!format->parse(text, &line))
            continue;
        g_assert_true(line.client && line.method && line.target);
        g_assert_true(!line.referrer == !line.agent);
        g_assert_true(line.time >= 0 && line.time < YEAR_10000_MS && line.status <= 999);
        const char *const fields[] = {line.client, line.method,   line.target, line.forwarded,
                                      line.host,   line.referrer, line.agent,  line.content_type};
        gsize total = 0;
        for (gsize field = 0; field < G_N_ELEMENTS(fields); field++)
            total += fields[field] ? strlen(fields[field]) : 0;
        g_assert_cmpuint(total, <, size);
    }
    g_autofree char *text = fuzz_text(data, size);
    gint64 time = 0;
    if (wp_time_from_text(text, &time))
        g_assert_true(time >= 0 && time < YEAR_10000_MS);
    return 0;
}
