/* admin/health/skips.h: each reason for passing an answer without a panel, in the owner's words. */
#pragma once
#include "proxy/page/purpose.h"

typedef struct {
    const char *name;  /* in metrics and JSON */
    const char *cause; /* a clause that follows "because" */
    const char *cure;  /* sentences */
} WpSkipWords;

/* Not for WP_SKIP_NONE. */
const WpSkipWords *wp_skip_words(WpSkip skip);
