#include "store/clock.h"

#include "store/sql.h"

/* If the clock has come back, its jumps never were. Gives the last reading that stands. */
static gint64 undo_jumps_beyond(WpStore *store, gint64 time) {
    gint64 before = wp_sql_run(store, "SELECT min(landed_at - seconds) FROM clock_jump WHERE landed_at > ?1",
                               wp_sql_int(time));
    wp_sql_run(store, "DELETE FROM clock_jump WHERE landed_at > ?1", wp_sql_int(time));
    return before ? before : wp_sql_run(store, "SELECT clock FROM state");
}

WpClock wp_clock_read(WpStore *store, guint probation_seconds) {
    WpClock clock = {.now = wp_sql_run(store, "SELECT unixepoch()")};
    WpSqlValue now = wp_sql_int(clock.now);
    gint64 step = clock.now - undo_jumps_beyond(store, clock.now + WP_CLOCK_SLACK_SECONDS);
    wp_sql_run(store, "DELETE FROM clock_jump WHERE landed_at <= ?1",
               wp_sql_int(clock.now - probation_seconds));
    if (step > WP_CLOCK_SLACK_SECONDS) {
        clock.jump = step;
        wp_sql_run(store, "INSERT INTO clock_jump VALUES (?1, ?2) ON CONFLICT DO NOTHING", now,
                   wp_sql_int(step));
    }
    wp_sql_run(store, "UPDATE state SET clock = ?1", now);
    clock.trusted = clock.now - wp_sql_run(store, "SELECT CAST(sum(seconds) AS BIGINT) FROM clock_jump");
    return clock;
}
