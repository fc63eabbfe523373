#include "store/recorder.h"

#include <sodium.h>

#include "store/db/sql.h"
#include "store/log.h"
#include "store/searches.h"
#include "store/staging.h"

/* The replica list: one server's view of all that share its store. Who is alive, whose turn it is to do what
 * only one may, and what time it is. A failure is reported by the transaction. */

/* A replica that has others beside it takes a turn at least this often. */
#define HEARTBEAT G_TIME_SPAN_SECOND
#define GRACE (3 * G_TIME_SPAN_SECOND)
/* While this server could not look, the others may not have been able to write. */
#define LONGEST_WATCH (250 * G_TIME_SPAN_MILLISECOND)
/* One that was only cut off needs its row to learn what became of its last transaction. */
#define ABSENT_KEPT (30 * G_TIME_SPAN_DAY)

#define SELECT_REPLICAS(now)                                                                                 \
    "SELECT clock, earliest, id, place, turn, through, crawls, name = ?2 AND started != ?3"                  \
    " FROM (SELECT " now " AS clock, (SELECT min(earliest) FROM staged) AS earliest) AS present"             \
    " LEFT JOIN replica ON place != 0 OR id = ?1 ORDER BY place, id"

typedef struct {
    gint64 id, turn, through;
    gint64 silence; /* for how long we have watched its turn stay the same */
    gboolean is_senior, crawls_our_site, is_namesake;
} Other;

typedef struct {
    gint64 id, started;
    char *name;
    WpSiteId crawls;
    gint64 clock_offset;     /* what to add to a monotonic time to have the database's */
    gint64 read_at, turn_at; /* monotonic */

    /* As of the last reading. */
    gint64 turns;           /* of this server's, that have been committed */
    gint64 earliest_staged; /* an action's time; G_MAXINT64 with none */
    gboolean has_joined;
    GArray *others;
} Replicas;

static Replicas *replicas_new(const WpReplica *self) {
    Replicas *replicas = g_new(Replicas, 1);
    *replicas = (Replicas){.name = g_utf8_make_valid(self->name, -1),
                           .started = self->started,
                           .crawls = self->crawls,
                           .earliest_staged = G_MAXINT64,
                           .others = g_array_new(FALSE, FALSE, sizeof(Other))};
    randombytes_buf(&replicas->id, sizeof replicas->id);
    replicas->id |= 1;
    replicas->clock_offset = g_get_real_time() - g_get_monotonic_time();
    return replicas;
}

static void replicas_free(Replicas *replicas) {
    g_array_unref(replicas->others);
    g_free(replicas->name);
    g_free(replicas);
}

static Other *other_at(const Replicas *replicas, guint index) {
    return &g_array_index(replicas->others, Other, index);
}

static gint64 silence_of(const Replicas *replicas, const Other *other, gint64 now) {
    for (guint i = 0; i < replicas->others->len; i++)
        if (other_at(replicas, i)->id == other->id && other_at(replicas, i)->turn == other->turn)
            return other_at(replicas, i)->silence + MIN(now - replicas->read_at, LONGEST_WATCH);
    return 0;
}

/* The database read its clock between our two readings, so ours is moved only as far as that proves it wrong.
 * Clocks that agree stay as they are, and one that does not ends within the quickest trip of right. */
static void set_clock(Replicas *replicas, gint64 before, gint64 clock, gint64 after) {
    replicas->clock_offset = CLAMP(replicas->clock_offset, clock - after, clock - before);
}

static WpRows *select_replicas(const Replicas *replicas, WpStore *store) {
    if (wp_sql_is_postgresql(store))
        return wp_sql(store,
                      SELECT_REPLICAS("CAST(extract(epoch FROM clock_timestamp()) * 1000000 AS BIGINT)"),
                      replicas->id, replicas->name, replicas->started);
    return wp_sql(store, SELECT_REPLICAS("?4"), replicas->id, replicas->name, replicas->started,
                  g_get_real_time());
}

/* One statement, inside a transaction or outside. FALSE if it failed. */
static gboolean replicas_read(Replicas *replicas, WpStore *store) {
    g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(Other));
    gint64 before = g_get_monotonic_time();
    WpRows *rows = select_replicas(replicas, store);
    if (!wp_sql_row(store, rows))
        return FALSE;
    gint64 now = g_get_monotonic_time();
    set_clock(replicas, before, wp_sql_get_int(rows, 0), now);
    replicas->earliest_staged = wp_sql_is_null(rows, 1) ? G_MAXINT64 : wp_sql_get_int(rows, 1);
    gboolean has_joined = FALSE;
    do {
        Other other = {.id = wp_sql_get_int(rows, 2),
                       .turn = wp_sql_get_int(rows, 4),
                       .through = wp_sql_get_int(rows, 5),
                       .is_senior = !has_joined,
                       .crawls_our_site = wp_sql_get_int(rows, 6) == replicas->crawls,
                       .is_namesake = wp_sql_get_int(rows, 7) != 0};
        if (other.id == replicas->id) {
            has_joined = wp_sql_get_int(rows, 3) != 0;
            replicas->turns = other.turn;
        } else if (other.id) {
            other.silence = silence_of(replicas, &other, now);
            g_array_append_val(others, other);
        }
    } while (wp_sql_row(store, rows));
    if (store->failure)
        return FALSE;
    g_array_unref(replicas->others);
    replicas->others = g_steal_pointer(&others);
    replicas->has_joined = has_joined;
    replicas->read_at = now;
    return TRUE;
}

/* After trouble in the store, which the others may take longer to get over. */
static void replicas_give_grace(Replicas *replicas) {
    for (guint i = 0; i < replicas->others->len; i++)
        other_at(replicas, i)->silence = -GRACE;
}

static WpRole replicas_role(const Replicas *replicas) {
    if (!replicas->has_joined)
        return (WpRole){0};
    WpRole role = {replicas->others->len + 1, TRUE, replicas->crawls != 0};
    for (guint i = 0; i < replicas->others->len && other_at(replicas, i)->is_senior; i++) {
        role.is_head = FALSE;
        role.crawls &= !other_at(replicas, i)->crawls_our_site;
    }
    return role;
}

/* A namesake that is alive after all joins again, and then leaves us be. */
static gboolean is_gone(const Replicas *replicas, const Other *other) {
    return other->silence >= WP_SILENCE || (other->is_namesake && replicas->turns == 0);
}

static gboolean replicas_wants_turn(const Replicas *replicas) {
    for (guint i = 0; i < replicas->others->len; i++)
        if (is_gone(replicas, other_at(replicas, i)) || replicas->read_at - replicas->turn_at >= HEARTBEAT)
            return TRUE;
    return !replicas->has_joined || replicas->earliest_staged != G_MAXINT64;
}

static void join(Replicas *replicas, WpStore *store) {
    gint64 now = replicas->read_at + replicas->clock_offset;
    wp_sql_run(store, "DELETE FROM replica WHERE place = 0 AND through < ?1", now - ABSENT_KEPT);
    wp_sql_run(store,
               "INSERT INTO replica(id, name, started, crawls, place, turn, through)"
               " VALUES (?1, ?2, ?3, ?4, (SELECT coalesce(max(place), 0) + 1 FROM replica), 0, 0)"
               " ON CONFLICT (id) DO UPDATE SET place = excluded.place",
               replicas->id, replicas->name, replicas->started, replicas->crawls);
    replicas->has_joined = TRUE;
}

/* After a reading in the same writing transaction: joins if need be, gives up on the silent, and says that
 * this server has handed in all up to `through`. Gives the time up to which every replica has. */
static gint64 replicas_take_turn(Replicas *replicas, WpStore *store, gint64 through) {
    if (!replicas->has_joined)
        join(replicas, store);
    wp_sql_run(store, "UPDATE replica SET turn = ?2, through = ?3 WHERE id = ?1", replicas->id,
               replicas->turns + 1, through);
    replicas->turn_at = replicas->read_at;
    for (guint i = replicas->others->len; i-- > 0;) {
        const Other *other = other_at(replicas, i);
        if (is_gone(replicas, other)) {
            wp_sql_run(store, "UPDATE replica SET place = 0 WHERE id = ?1", other->id);
            g_array_remove_index(replicas->others, i);
        } else {
            through = MIN(through, other->through);
        }
    }
    return through;
}

/* Recording. */

#define MOST_A_TURN 4096
#define LEAVING_TIMEOUT (2 * WP_SILENCE + HEARTBEAT)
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
    Replicas *replicas;
    Turn turn;
    WpRecorderState state;
    gint64 earliest_staged; /* monotonic, or G_MAXINT64 */

    /* Only the head uses these, so they see every replica's actions. */
    WpNewPages *new_pages;
    WpLostReaders *lost;
    WpSearching *searching;
    GArray *search_changes; /* not yet stored */
};

WpRecorder *wp_recorder_new(WpStore *store, const WpLearnSettings *settings, const WpReplica *self) {
    WpRecorder *recorder = g_new(WpRecorder, 1);
    *recorder = (WpRecorder){.store = store,
                             .settings = settings,
                             .replicas = replicas_new(self),
                             .turn.moved = wp_actions_new(),
                             .earliest_staged = G_MAXINT64,
                             .new_pages = wp_new_pages_new(),
                             .lost = wp_lost_readers_new(),
                             .searching = wp_searching_new(settings),
                             .search_changes = wp_search_changes_new()};
    return recorder;
}

void wp_recorder_free(WpRecorder *recorder) {
    replicas_free(recorder->replicas);
    g_array_unref(recorder->turn.moved);
    wp_new_pages_free(recorder->new_pages);
    wp_lost_readers_free(recorder->lost);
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
static void settle_turn(WpRecorder *recorder, const WpFollower *follower, GArray *actions) {
    Turn *turn = &recorder->turn;
    g_array_remove_range(recorder->search_changes, 0, turn->search_changes);
    const GArray *logged = turn->staged ? turn->moved : actions;
    for (guint i = 0; i < (turn->staged ? turn->moved->len : turn->own); i++)
        if (!wp_learning_is_robot(wp_follower_learning(follower), &first_of(logged)[i].event))
            wp_searching_apply(recorder->searching, wp_follower_map(follower), first_of(logged) + i,
                               recorder->search_changes);
    for (guint i = 0; i < turn->own; i++)
        recorder->state.stored += !first_of(actions)[i].search;
    recorder->state.stored -= turn->staged ? 0 : turn->over_limit;
    recorder->state.over_limit += turn->over_limit;
    g_array_remove_range(actions, 0, turn->own);
    clear_turn(turn);
}

static void write_turn(WpRecorder *recorder, const WpFollower *follower, const GArray *actions,
                       gint64 through) {
    WpStore *store = recorder->store;
    const WpMap *map = wp_follower_map(follower);
    Replicas *replicas = recorder->replicas;
    Turn *turn = &recorder->turn;
    turn->number = replicas->turns + 1;
    turn->own = MIN(actions->len, MOST_A_TURN);
    turn->search_changes = MIN(recorder->search_changes->len, MOST_A_TURN);
    wp_searches_apply(store, (WpSearchChange *)(void *)recorder->search_changes->data, turn->search_changes,
                      recorder->settings);

    gint64 offset = replicas->clock_offset;
    if (turn->own < actions->len)
        through = first_of(actions)[turn->own - 1].stamp;
    gint64 all_through = replicas_take_turn(replicas, store, through + offset);
    WpRole role = replicas_role(replicas);
    turn->staged = role.replicas > 1 || replicas->earliest_staged != G_MAXINT64;
    if (!turn->staged) {
        turn->over_limit =
            wp_log_append(store, map, recorder->new_pages, recorder->lost, first_of(actions), turn->own);
        return;
    }
    wp_staging_put(store, first_of(actions), turn->own, offset);
    if (role.is_head) {
        /* Left alone, it must empty the stage, or a steady stream of actions could keep it in use. */
        turn->has_more_to_move = wp_staging_take(store, role.replicas > 1 ? all_through : G_MAXINT64,
                                                 g_get_monotonic_time() + offset, turn->moved);
        turn->over_limit = wp_log_append(store, map, recorder->new_pages, recorder->lost,
                                         first_of(turn->moved), turn->moved->len);
    }
}

/* Writers take turns, so once this one has begun, an earlier COMMIT is either done or never will be. */
static gboolean take_turn(WpRecorder *recorder, const WpFollower *follower, GArray *actions, gint64 through,
                          gboolean *has_more, GError **error) {
    Turn *turn = &recorder->turn;
    wp_sql_begin_writing(recorder->store);
    if (replicas_read(recorder->replicas, recorder->store)) {
        if (turn->number && turn->number == recorder->replicas->turns)
            settle_turn(recorder, follower, actions);
        clear_turn(turn);
        write_turn(recorder, follower, actions, through);
    }
    if (!wp_sql_end(recorder->store, error))
        return FALSE;
    *has_more = turn->has_more_to_move;
    settle_turn(recorder, follower, actions);
    *has_more |= actions->len > 0 || recorder->search_changes->len > 0;
    return TRUE;
}

static gboolean look(WpRecorder *recorder, GError **error) {
    replicas_read(recorder->replicas, recorder->store);
    return wp_sql_succeeded(recorder->store, error);
}

static gboolean take_turns(WpRecorder *recorder, const WpFollower *follower, GArray *actions, gint64 through,
                           GError **error) {
    if (actions->len == 0 && recorder->search_changes->len == 0 && !recorder->turn.number) {
        if (!look(recorder, error))
            return FALSE;
        if (!replicas_wants_turn(recorder->replicas))
            return TRUE;
    }
    for (gboolean has_more = TRUE; has_more;)
        if (!take_turn(recorder, follower, actions, through, &has_more, error))
            return FALSE;
    /* What the turns have left staged. */
    const Replicas *replicas = recorder->replicas;
    return (replicas_role(replicas).replicas == 1 && replicas->earliest_staged == G_MAXINT64) ||
           look(recorder, error);
}

gboolean wp_recorder_record(WpRecorder *recorder, const WpFollower *follower, GArray *actions, gint64 through,
                            GError **error) {
    if (!take_turns(recorder, follower, actions, through, error)) {
        replicas_give_grace(recorder->replicas);
        return FALSE;
    }
    gint64 earliest = recorder->replicas->earliest_staged;
    recorder->earliest_staged =
        earliest == G_MAXINT64 ? earliest : earliest - recorder->replicas->clock_offset;
    recorder->state.role = replicas_role(recorder->replicas);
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

void wp_recorder_leave(WpRecorder *recorder, const WpFollower *follower) {
    g_autoptr(GArray) none = wp_actions_new();
    gint64 start = g_get_monotonic_time();
    while (wp_recorder_is_behind(recorder, start) && g_get_monotonic_time() < start + LEAVING_TIMEOUT) {
        g_usleep(LEAVING_PAUSE);
        if (!wp_recorder_record(recorder, follower, none, g_get_monotonic_time(), NULL))
            return;
    }
    wp_sql_begin_writing(recorder->store);
    wp_sql_run(recorder->store, "DELETE FROM replica WHERE id = ?1", recorder->replicas->id);
    g_autoptr(GError) error = NULL;
    if (!wp_sql_end(recorder->store, &error))
        g_debug("the other replicas will notice by themselves: %s", error->message);
}
