/* site/intake.h: the way from the loops to the learner. After a reload it holds actions back until
 * the old learner has stored its own, so that a trail reaches the log in order.
 * Threads: offer and health are for any; the rest is for the thread that runs the server. */
#pragma once
#include "site/learner.h"

typedef struct WpIntake WpIntake;

WpIntake *wp_intake_new(void);
/* Passes on what is held, to a learner that must still exist; the one before it need not. */
void wp_intake_free(WpIntake *intake);

/* As wp_learner_offer. */
void wp_intake_offer(WpIntake *intake, WpAction *action);
/* The counts run on from one learner to the next. */
WpLearnerHealth wp_intake_health(WpIntake *intake);

/* Later actions are for this learner. */
void wp_intake_lead_to(WpIntake *intake, WpLearner *learner);
/* Ends the holding back if it can. FALSE while that goes on. */
gboolean wp_intake_settle(WpIntake *intake);
gboolean wp_intake_needs(const WpIntake *intake, const WpLearner *learner);
