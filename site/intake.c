#include "site/intake.h"

#define MOST_HELD 100000

struct WpIntake {
    pthread_mutex_t mutex; /* guards the rest */
    WpLearner *learner;
    WpLearnerHealth earlier; /* the sums of those before it */
    /* While actions are held back. */
    WpLearner *next;
    GArray *held;
    gboolean has_replicas; /* then the store orders them, and holding ours back would upset that */
    guint64 last_fed_round;
};

WpIntake *wp_intake_new(void) {
    WpIntake *intake = g_new0(WpIntake, 1);
    pthread_mutex_init(&intake->mutex, NULL);
    return intake;
}

static void pass_on(WpIntake *intake) {
    g_autoptr(GArray) held = g_steal_pointer(&intake->held);
    intake->learner = g_steal_pointer(&intake->next);
    for (guint i = 0; i < held->len; i++)
        wp_learner_offer(intake->learner, &g_array_index(held, WpAction, i));
}

void wp_intake_free(WpIntake *intake) {
    if (intake->next)
        pass_on(intake);
    pthread_mutex_destroy(&intake->mutex);
    g_free(intake);
}

void wp_intake_offer(WpIntake *intake, WpAction *action) {
    pthread_mutex_lock(&intake->mutex);
    if (!intake->next || intake->has_replicas) {
        wp_learner_offer(intake->next ? intake->next : intake->learner, action);
    } else if (intake->held->len < MOST_HELD) {
        g_array_append_val(intake->held, *action);
    } else {
        wp_action_clear(action);
        intake->earlier.dropped++;
    }
    pthread_mutex_unlock(&intake->mutex);
    *action = (WpAction){0};
}

static WpLearnerHealth sum_up(const WpIntake *intake) {
    WpLearnerHealth health = wp_learner_health(intake->learner);
    health.stored += intake->earlier.stored;
    health.dropped += intake->earlier.dropped;
    health.rescues += intake->earlier.rescues;
    /* Nothing has caught up while actions are held. */
    health.rounds = intake->earlier.rounds + (intake->next ? intake->last_fed_round : health.rounds);
    return health;
}

WpLearnerHealth wp_intake_health(WpIntake *intake) {
    pthread_mutex_lock(&intake->mutex);
    WpLearnerHealth health = sum_up(intake);
    pthread_mutex_unlock(&intake->mutex);
    return health;
}

void wp_intake_lead_to(WpIntake *intake, WpLearner *learner) {
    pthread_mutex_lock(&intake->mutex);
    if (intake->learner && !intake->next) {
        intake->last_fed_round = wp_learner_health(intake->learner).rounds;
        intake->has_replicas = wp_learner_role(learner).replicas > 2; /* two are ours */
        intake->held = g_array_new(FALSE, FALSE, sizeof(WpAction));
    }
    *(intake->learner ? &intake->next : &intake->learner) = learner;
    pthread_mutex_unlock(&intake->mutex);
}

gboolean wp_intake_settle(WpIntake *intake) {
    /* The round that was under way may have looked at the queue too early. */
    if (intake->next && wp_learner_health(intake->learner).rounds >= intake->last_fed_round + 2) {
        pthread_mutex_lock(&intake->mutex);
        intake->earlier = sum_up(intake);
        intake->earlier.rounds -= wp_learner_health(intake->next).rounds; /* those were without our views */
        pass_on(intake);
        pthread_mutex_unlock(&intake->mutex);
    }
    return !intake->next;
}

gboolean wp_intake_needs(const WpIntake *intake, const WpLearner *learner) {
    return learner == intake->learner || learner == intake->next;
}
