/* proxy/relay/csp.h: what a page's Content-Security-Policy lets us add. In doubt, nothing. */
#pragma once
#include "proxy/http/message.h"
#include "site/site.h"

/* A report-only policy counts too: breaking it would flood the owner's reports. */
WpAllowed wp_csp_allowed(const WpHeaders *response, const char *origin);
