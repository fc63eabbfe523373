/* ingest/passing/inbox.h: the bounded queue before each of the threads that read passing answers.
 * Threads: any put and close; one takes and pauses. */
#pragma once
#include "ingest/inspector.h"

#define WP_INBOX_MAX_ANSWERS 4096
/* Bodies stop earlier, which keeps room for the answers that withdraw a page. */
#define WP_INBOX_MAX_BODIES 1024
#define WP_INBOX_MAX_BODY_BYTES ((gsize)4 * 1024 * 1024)

typedef struct WpInbox WpInbox;

WpInbox *wp_inbox_new(void);
void wp_inbox_free(WpInbox *inbox);

/* Takes the answer only when it gives TRUE. */
gboolean wp_inbox_put(WpInbox *inbox, WpRelayed *answer);

/* Waits for an answer; NULL once the inbox is closed and empty. */
WpRelayed *wp_inbox_take(WpInbox *inbox);

/* Waits that long, or until the inbox is closed. */
void wp_inbox_pause(WpInbox *inbox, gint64 microseconds);

void wp_inbox_close(WpInbox *inbox);

/* Microseconds since it was closed; 0 while it is open. */
gint64 wp_inbox_closed_for(WpInbox *inbox);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpInbox, wp_inbox_free)
