/* core/learn/allowance.h: how much of something each client address has taken today, in fixed memory. When
 * there are too many addresses, those that have taken least are forgotten, so none is charged for another and
 * none gets a new start by calling up a crowd. */
#pragma once
#include "core/learn/event.h"

typedef struct WpAllowance WpAllowance;

WpAllowance *wp_allowance_new(guint16 most_a_day);
void wp_allowance_free(WpAllowance *allowance);

/* Takes one for the event's voter and day. FALSE if none is left. */
gboolean wp_allowance_take(WpAllowance *allowance, const WpEvent *event);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpAllowance, wp_allowance_free)
