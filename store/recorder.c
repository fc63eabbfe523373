#include "store/recorder.h"

#include <sodium.h>

#include "store/db/sql.h"
#include "store/log.h"
#include "store/searches.h"
#include "store/staging.h"

#define GRACE (3 * G_TIME_SPAN_SECOND)
/* While this server could not look, the others may not have been able to write. */
#define LONGEST_WATCH (250 * G_TIME_SPAN_MILLISECOND)
/* One that was only cut off needs its row to learn what became of its last transaction. */
#define ABSENT_KEPT (30 * G_TIME_SPAN_DAY)

#define SELECT_ROSTER(now)                                                                                   \
    "SELECT clock, earliest, id, place, turn, through, crawls, name = ?2 AND started != ?3"                  \
    " FROM (SELECT " now " AS clock, (SELECT min(earliest) FROM staged) AS earliest) AS present"             \
    " LEFT JOIN replica ON place != 0 OR id = ?1 ORDER BY place, id"

typedef struct {
    gint64 id, turn, through;
    gint64 silence; /* for how long we have watched its turn stay the same */
    gboolean is_senior, crawls_our_site, is_namesake;
} Other;

struct WpRoster {
    gint64 id, started;
    char *name;
    WpSiteId crawls;
    gint64 clock_offset;
    gint64 read_at, turn_at; /* monotonic */

    gint64 turns, earliest_staged;
    gboolean has_joined;
    GArray *others;
};

WpRoster *wp_roster_new(const WpReplica *self) {
    WpRoster *roster = g_new(WpRoster, 1);
    *roster = (WpRoster){.name = g_utf8_make_valid(self->name, -1),
                         .started = self->started,
                         .crawls = self->crawls,
                         .earliest_staged = G_MAXINT64,
                         .others = g_array_new(FALSE, FALSE, sizeof(Other))};
    randombytes_buf(&roster->id, sizeof roster->id);
    roster->id |= 1;
    roster->clock_offset = g_get_real_time() - g_get_monotonic_time();
    return roster;
}

void wp_roster_free(WpRoster *roster) {
    g_array_unref(roster->others);
    g_free(roster->name);
    g_free(roster);
}

static Other *other_at(const WpRoster *roster, guint index) {
    return &g_array_index(roster->others, Other, index);
}

static gint64 silence_of(const WpRoster *roster, const Other *other, gint64 now) {
    for (guint i = 0; i < roster->others->len; i++)
        if (other_at(roster, i)->id == other->id && other_at(roster, i)->turn == other->turn)
            return other_at(roster, i)->silence + MIN(now - roster->read_at, LONGEST_WATCH);
    return 0;
}

/* The database read its clock between our two readings, so ours is moved only as far as that proves it wrong.
 * Clocks that agree stay as they are, and one that does not ends within the quickest trip of right. */
static void set_clock(WpRoster *roster, gint64 before, gint64 clock, gint64 after) {
    roster->clock_offset = CLAMP(roster->clock_offset, clock - after, clock - before);
}

static WpRows *select_roster(const WpRoster *roster, WpStore *store) {
    if (wp_sql_is_postgresql(store))
        return wp_sql(store, SELECT_ROSTER("CAST(extract(epoch FROM clock_timestamp()) * 1000000 AS BIGINT)"),
                      wp_sql_int(roster->id), wp_sql_text(roster->name), wp_sql_int(roster->started));
    return wp_sql(store, SELECT_ROSTER("?4"), wp_sql_int(roster->id), wp_sql_text(roster->name),
                  wp_sql_int(roster->started), wp_sql_int(g_get_real_time()));
}

gboolean wp_roster_read(WpRoster *roster, WpStore *store) {
    g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(Other));
    gint64 before = g_get_monotonic_time();
    WpRows *rows = select_roster(roster, store);
    if (!wp_sql_row(store, rows))
        return FALSE;
    gint64 now = g_get_monotonic_time();
    set_clock(roster, before, wp_sql_get_int(rows, 0), now);
    roster->earliest_staged = wp_sql_is_null(rows, 1) ? G_MAXINT64 : wp_sql_get_int(rows, 1);
    gboolean has_joined = FALSE;
    do {
        Other other = {.id = wp_sql_get_int(rows, 2),
                       .turn = wp_sql_get_int(rows, 4),
                       .through = wp_sql_get_int(rows, 5),
                       .is_senior = !has_joined,
                       .crawls_our_site = wp_sql_get_int(rows, 6) == roster->crawls,
                       .is_namesake = wp_sql_get_int(rows, 7) != 0};
        if (other.id == roster->id) {
            has_joined = wp_sql_get_int(rows, 3) != 0;
            roster->turns = other.turn;
        } else if (other.id) {
            other.silence = silence_of(roster, &other, now);
            g_array_append_val(others, other);
        }
    } while (wp_sql_row(store, rows));
    if (store->failure)
        return FALSE;
    g_array_unref(roster->others);
    roster->others = g_steal_pointer(&others);
    roster->has_joined = has_joined;
    roster->read_at = now;
    return TRUE;
}

void wp_roster_give_grace(WpRoster *roster) {
    for (guint i = 0; i < roster->others->len; i++)
        other_at(roster, i)->silence = -GRACE;
}

WpRole wp_roster_role(const WpRoster *roster) {
    if (!roster->has_joined)
        return (WpRole){0};
    WpRole role = {roster->others->len + 1, TRUE, roster->crawls != 0};
    for (guint i = 0; i < roster->others->len && other_at(roster, i)->is_senior; i++) {
        role.is_head = FALSE;
        role.crawls &= !other_at(roster, i)->crawls_our_site;
    }
    return role;
}

gint64 wp_roster_turns(const WpRoster *roster) {
    return roster->turns;
}

gint64 wp_roster_clock_offset(const WpRoster *roster) {
    return roster->clock_offset;
}

gint64 wp_roster_earliest_staged(const WpRoster *roster) {
    return roster->earliest_staged;
}

/* A namesake that is alive after all joins again, and then leaves us be. */
static gboolean is_gone(const WpRoster *roster, const Other *other) {
    return other->silence >= WP_SILENCE || (other->is_namesake && roster->turns == 0);
}

gboolean wp_roster_wants_turn(const WpRoster *roster) {
    for (guint i = 0; i < roster->others->len; i++)
        if (is_gone(roster, other_at(roster, i)) || roster->read_at - roster->turn_at >= WP_HEARTBEAT)
            return TRUE;
    return !roster->has_joined || roster->earliest_staged != G_MAXINT64;
}

static void join(WpRoster *roster, WpStore *store) {
    gint64 now = roster->read_at + roster->clock_offset;
    wp_sql_run(store, "DELETE FROM replica WHERE place = 0 AND through < ?1", wp_sql_int(now - ABSENT_KEPT));
    wp_sql_run(store,
               "INSERT INTO replica(id, name, started, crawls, place, turn, through)"
               " VALUES (?1, ?2, ?3, ?4, (SELECT coalesce(max(place), 0) + 1 FROM replica), 0, 0)"
               " ON CONFLICT (id) DO UPDATE SET place = excluded.place",
               wp_sql_int(roster->id), wp_sql_text(roster->name), wp_sql_int(roster->started),
               wp_sql_int(roster->crawls));
    roster->has_joined = TRUE;
}

gint64 wp_roster_take_turn(WpRoster *roster, WpStore *store, gint64 through) {
    if (!roster->has_joined)
        join(roster, store);
    wp_sql_run(store, "UPDATE replica SET turn = ?2, through = ?3 WHERE id = ?1", wp_sql_int(roster->id),
               wp_sql_int(roster->turns + 1), wp_sql_int(through));
    roster->turn_at = roster->read_at;
    for (guint i = roster->others->len; i-- > 0;) {
        const Other *other = other_at(roster, i);
        if (is_gone(roster, other)) {
            wp_sql_run(store, "UPDATE replica SET place = 0 WHERE id = ?1", wp_sql_int(other->id));
            g_array_remove_index(roster->others, i);
        } else {
            through = MIN(through, other->through);
        }
    }
    return through;
}

void wp_roster_leave(const WpRoster *roster, WpStore *store) {
    wp_sql_run(store, "DELETE FROM replica WHERE id = ?1", wp_sql_int(roster->id));
}

#define MOST_A_TURN 4096
#define LEAVING_PATIENCE (2 * WP_SILENCE + WP_HEARTBEAT)
#define LEAVING_PAUSE (10 * G_TIME_SPAN_MILLISECOND)

/* What a transaction did, kept until it is known whether it was committed. */
typedef struct {
    gint64 number;   /* 0: none */
    guint own;       /* the actions that it took from the front */
    gboolean staged; /* them, and did not append them */
    guint search_changes, over_limit;
    GArray *moved; /* from staging to the log */
    gboolean has_more_to_move;
} Turn;

struct WpRecorder {
    WpStore *store;
    const WpLearnSettings *settings;
    WpRoster *roster;
    Turn turn;
    WpRecorderState state;
    gint64 earliest_staged; /* monotonic, or G_MAXINT64 */

    /* Only the head uses these, so they see every replica's actions. */
    WpQuota *new_pages;
    WpSearching *searching;
    GArray *search_changes; /* not yet stored */
};

WpRecorder *wp_recorder_new(WpStore *store, const WpLearnSettings *settings, const WpReplica *self) {
    WpRecorder *recorder = g_new(WpRecorder, 1);
    *recorder = (WpRecorder){.store = store,
                             .settings = settings,
                             .roster = wp_roster_new(self),
                             .turn.moved = wp_actions_new(),
                             .earliest_staged = G_MAXINT64,
                             .new_pages = wp_quota_new(WP_NEW_PAGES_A_DAY),
                             .searching = wp_searching_new(settings),
                             .search_changes = wp_search_changes_new()};
    return recorder;
}

void wp_recorder_free(WpRecorder *recorder) {
    wp_roster_free(recorder->roster);
    g_array_unref(recorder->turn.moved);
    wp_quota_free(recorder->new_pages);
    wp_searching_free(recorder->searching);
    g_array_unref(recorder->search_changes);
    g_free(recorder);
}

static WpAction *first_of(const GArray *actions) {
    return (WpAction *)(void *)actions->data;
}

static void clear_turn(Turn *turn) {
    *turn = (Turn){.moved = g_array_set_size(turn->moved, 0)};
}

/* Searches are counted only now, since `searching` must see each action once. */
static void settle_turn(WpRecorder *recorder, const WpMap *map, GArray *actions) {
    Turn *turn = &recorder->turn;
    g_array_remove_range(recorder->search_changes, 0, turn->search_changes);
    const GArray *logged = turn->staged ? turn->moved : actions;
    for (guint i = 0; i < (turn->staged ? turn->moved->len : turn->own); i++)
        wp_searching_apply(recorder->searching, map, first_of(logged) + i, recorder->search_changes);
    for (guint i = 0; i < turn->own; i++)
        recorder->state.stored += !first_of(actions)[i].search;
    recorder->state.stored -= turn->staged ? 0 : turn->over_limit;
    recorder->state.over_limit += turn->over_limit;
    g_array_remove_range(actions, 0, turn->own);
    clear_turn(turn);
}

static void write_turn(WpRecorder *recorder, const WpMap *map, const GArray *actions, gint64 through) {
    WpStore *store = recorder->store;
    WpRoster *roster = recorder->roster;
    Turn *turn = &recorder->turn;
    turn->number = wp_roster_turns(roster) + 1;
    turn->own = MIN(actions->len, MOST_A_TURN);
    turn->search_changes = MIN(recorder->search_changes->len, MOST_A_TURN);
    wp_searches_apply(store, (WpSearchChange *)(void *)recorder->search_changes->data, turn->search_changes,
                      recorder->settings);

    gint64 offset = wp_roster_clock_offset(roster);
    if (turn->own < actions->len)
        through = first_of(actions)[turn->own - 1].stamp;
    gint64 all_through = wp_roster_take_turn(roster, store, through + offset);
    WpRole role = wp_roster_role(roster);
    turn->staged = role.replicas > 1 || wp_roster_earliest_staged(roster) != G_MAXINT64;
    if (!turn->staged) {
        turn->over_limit = wp_log_append(store, map, recorder->new_pages, first_of(actions), turn->own);
        return;
    }
    wp_staging_put(store, first_of(actions), turn->own, offset);
    if (role.is_head) {
        /* Left alone, it must empty the stage, or a steady stream of actions could keep it in use. */
        turn->has_more_to_move = wp_staging_take(store, role.replicas > 1 ? all_through : G_MAXINT64,
                                                 g_get_monotonic_time() + offset, turn->moved);
        turn->over_limit =
            wp_log_append(store, map, recorder->new_pages, first_of(turn->moved), turn->moved->len);
    }
}

/* Writers take turns, so once this one has begun, an earlier COMMIT is either done or never will be. */
static gboolean take_turn(WpRecorder *recorder, const WpMap *map, GArray *actions, gint64 through,
                          gboolean *has_more, GError **error) {
    Turn *turn = &recorder->turn;
    wp_sql_begin_writing(recorder->store);
    if (wp_roster_read(recorder->roster, recorder->store)) {
        if (turn->number && turn->number == wp_roster_turns(recorder->roster))
            settle_turn(recorder, map, actions);
        clear_turn(turn);
        write_turn(recorder, map, actions, through);
    }
    if (!wp_sql_end(recorder->store, error))
        return FALSE;
    *has_more = turn->has_more_to_move;
    settle_turn(recorder, map, actions);
    *has_more |= actions->len > 0 || recorder->search_changes->len > 0;
    return TRUE;
}

static gboolean look(WpRecorder *recorder, GError **error) {
    wp_roster_read(recorder->roster, recorder->store);
    return wp_sql_succeeded(recorder->store, error);
}

static gboolean take_turns(WpRecorder *recorder, const WpMap *map, GArray *actions, gint64 through,
                           GError **error) {
    if (actions->len == 0 && recorder->search_changes->len == 0 && !recorder->turn.number) {
        if (!look(recorder, error))
            return FALSE;
        if (!wp_roster_wants_turn(recorder->roster))
            return TRUE;
    }
    for (gboolean has_more = TRUE; has_more;)
        if (!take_turn(recorder, map, actions, through, &has_more, error))
            return FALSE;
    /* What the turns have left staged. */
    const WpRoster *roster = recorder->roster;
    return (wp_roster_role(roster).replicas == 1 && wp_roster_earliest_staged(roster) == G_MAXINT64) ||
           look(recorder, error);
}

gboolean wp_recorder_record(WpRecorder *recorder, const WpMap *map, GArray *actions, gint64 through,
                            GError **error) {
    if (!take_turns(recorder, map, actions, through, error)) {
        wp_roster_give_grace(recorder->roster);
        return FALSE;
    }
    gint64 earliest = wp_roster_earliest_staged(recorder->roster);
    recorder->earliest_staged =
        earliest == G_MAXINT64 ? earliest : earliest - wp_roster_clock_offset(recorder->roster);
    recorder->state.role = wp_roster_role(recorder->roster);
    return TRUE;
}

gboolean wp_recorder_is_behind(const WpRecorder *recorder, gint64 time) {
    return recorder->earliest_staged <= time;
}

WpRecorderState wp_recorder_state(const WpRecorder *recorder) {
    WpRecorderState state = recorder->state;
    state.unstored = recorder->search_changes->len;
    return state;
}

void wp_recorder_leave(WpRecorder *recorder, const WpMap *map) {
    g_autoptr(GArray) none = wp_actions_new();
    gint64 start = g_get_monotonic_time();
    while (wp_recorder_is_behind(recorder, start) && g_get_monotonic_time() < start + LEAVING_PATIENCE) {
        g_usleep(LEAVING_PAUSE);
        if (!wp_recorder_record(recorder, map, none, g_get_monotonic_time(), NULL))
            return;
    }
    wp_sql_begin_writing(recorder->store);
    wp_roster_leave(recorder->roster, recorder->store);
    g_autoptr(GError) error = NULL;
    if (!wp_sql_end(recorder->store, &error))
        g_debug("the other replicas will notice by themselves: %s", error->message);
}
