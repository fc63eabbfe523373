/* core/learn/newcomers.h: which addresses that nothing links to become pages. Anyone can make up addresses
 * without end, so only so many a day are taken at first sight, and the rest when they are seen again. Its
 * memory is fixed. */
#pragma once
#include "core/learn/event.h"
#include "core/url.h"

#define WP_NEWCOMERS_A_DAY 5000

typedef struct WpNewcomers WpNewcomers;

WpNewcomers *wp_newcomers_new(void);
void wp_newcomers_free(WpNewcomers *newcomers);

/* `time` is in Unix milliseconds. */
gboolean wp_newcomers_admit(WpNewcomers *newcomers, const WpUrl *url, gint64 time);
