/* proxy/http/csp.h: what a page's Content-Security-Policy lets us add. In doubt, nothing. */
#pragma once
#include "proxy/http/message.h"

typedef struct {
    gboolean script; /* from the page's origin, with requests to it */
    gboolean linked_style, inline_style;
    gboolean form;
    gboolean foreign_frame;
    gboolean speculation_rules; /* inline */
} WpAllowed;

/* A report-only policy counts too: breaking it would flood the owner's reports. */
WpAllowed wp_csp_allowed(const WpHeaders *response, const char *origin);
