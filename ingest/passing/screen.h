/* ingest/passing/screen.h: all that can be done for a passing answer without the store: its page is read, and
 * one that has turned private is hidden, or rechecked if only the crawler can tell.
 * Ownership: the plan outlives the screen.
 * Threads:   one at a time. */
#pragma once
#include "ingest/inspector.h"

typedef struct WpScreen WpScreen;

WpScreen *wp_screen_new(const WpInspectorPlan *plan);
void wp_screen_free(WpScreen *screen);

/* Fills in the rest of the answer. FALSE: it holds nothing for the store. */
gboolean wp_screen_answer(WpScreen *screen, WpRelayed *answer);

/* The page in an answer that has a body. */
WpCopy *wp_answer_read(const WpRelayed *answer, const WpInspectorPlan *plan);

/* What a screened answer at `url` makes of its stored page: WP_COPY_CLOSED or WP_COPY_GONE, or WP_COPY_NONE
 * if that stands. Of `stored`, only `spelling` and `for_members` count. */
WpCopyKind wp_answer_withdrawal(const WpRelayed *answer, const WpUrl *url, const WpCopy *stored);
