/* core/learn/readers.h: tells readers from robots that send a browser's User-Agent, by what they do in a
 * day. Speed alone proves nothing, since a whole office may share one address and browser; nor does it ask
 * the map or a clock, so the same events always get the same verdicts.
 * Threads: one at a time. */
#pragma once
#include "core/learn/action.h"

typedef struct WpReaders WpReaders;

WpReaders *wp_readers_new(guint most_visitors);
void wp_readers_free(WpReaders *readers);

/* Whether the event's visitor, or its whole address, has been found to be a robot. */
gboolean wp_readers_is_robot(const WpReaders *readers, const WpEvent *event);

/* Give it each view once, whoever else witnessed it. If that shows a robot, the result is the event's visitor
 * or its address, whichever is one; else 0. */
guint64 wp_readers_judge_view(WpReaders *readers, const WpEvent *event);

/* Time spent on a page, as the script reports it, speaks for a person. */
void wp_readers_note_reading(WpReaders *readers, const WpEvent *event);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpReaders, wp_readers_free)
