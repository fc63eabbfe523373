/* cli/keys.h: every key, and where it goes in WpSettings. The defaults are conf/wornpath.conf. */
#pragma once
#include "core/values.h"

typedef struct {
    const char *name;
    gsize offset;
    gboolean is_per_site; /* it may stand in a [site NAME] section */
    WpValueForm form;
} WpKey;

/* Ends at a key without a name. */
const WpKey *wp_keys(void);

/* The error for an unknown name offers the nearest one. */
const WpKey *wp_key_find(const char *name, GError **error);
