#include "store/replicas/recorder.h"

#include "store/log.h"
#include "store/replicas/staging.h"
#include "store/searched.h"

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
    wp_search_thread_change(store, (WpSearchChange *)(void *)recorder->search_changes->data,
                            turn->search_changes, recorder->settings);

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
