/* proxy/page/purpose.h: what a request is for, and why an answer gets no panel. */
#pragma once
#include "proxy/http/message.h"

typedef enum {
    WP_PURPOSE_OTHER,      /* an asset, a frame, a script's fetch, or another method */
    WP_PURPOSE_NAVIGATION, /* a browser will show the answer as a page */
    WP_PURPOSE_UNKNOWN,    /* a plain client: only the body can tell */
    WP_PURPOSE_PRECACHE,   /* a service worker stores it, perhaps to show as a page later */
} WpPurpose;

WpPurpose wp_request_purpose(const WpRequest *request);

/* Whether the browser fetches it ahead of a click that may never come. */
gboolean wp_request_is_speculative(const WpRequest *request);
gboolean wp_request_has_credentials(const WpRequest *request);

/* The reasons up to WP_SKIP_DOWNLOAD mean that the answer is no page at all. */
typedef enum {
    WP_SKIP_NONE,
    WP_SKIP_STATUS,
    WP_SKIP_NOT_HTML,
    WP_SKIP_DOWNLOAD,
    WP_SKIP_ENCODING,
    WP_SKIP_CHARSET,
    WP_SKIP_NO_TRANSFORM,
    WP_SKIP_SIGNED,
    /* The rest are not found by wp_panel_skip_reason. */
    WP_SKIP_OFF,
    WP_SKIP_POLICY,
    WP_SKIP_FRAGMENT,
    WP_SKIP_NOT_TEXT,
    WP_SKIP_COUNT,
} WpSkip;

WpSkip wp_panel_skip_reason(const WpRequest *request, const WpResponse *response);
gboolean wp_response_is_gzip(const WpResponse *response);
