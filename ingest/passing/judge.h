/* ingest/passing/judge.h: decides what one screened answer means for the store, and does it.
 * Ownership: the plan, the store and the fetcher outlive the judge.
 * Threads:   one at a time. */
#pragma once
#include "ingest/fetch.h"
#include "ingest/inspector.h"

typedef struct WpJudge WpJudge;

/* `fetcher` is for forward mode's robots.txt. */
WpJudge *wp_judge_new(const WpInspectorPlan *plan, WpStore *store, WpFetcher *fetcher);
void wp_judge_free(WpJudge *judge);

/* Fails only when the store does. */
gboolean wp_judge_answer(WpJudge *judge, WpRelayed *answer, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpJudge, wp_judge_free)
