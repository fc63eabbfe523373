/* core/learn/new_pages.h: which visited addresses become pages, of those that no link or sitemap names.
 * Anyone can make them up, and a mailing may give each of its readers their own. So each client has a day's
 * allowance; and once all together have had theirs, it takes a second client to make a page.
 * Threads: one at a time. */
#pragma once
#include "core/learn/action.h"

#define WP_NEW_PAGES_A_CLIENT 5000
#define WP_NEW_PAGES_AT_FIRST_SIGHT (2 * WP_NEW_PAGES_A_CLIENT)

typedef struct WpNewPages WpNewPages;

WpNewPages *wp_new_pages_new(void);
void wp_new_pages_free(WpNewPages *pages);

/* Whether the event, which is a view of such an address, makes a page of it. */
gboolean wp_new_pages_admit(WpNewPages *pages, const WpEvent *event, const WpUrl *url);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpNewPages, wp_new_pages_free)
