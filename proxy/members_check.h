/* proxy/members_check.h: the request to members.check, and whether its answers can make anyone a member.
 * Threads: any. */
#pragma once
#include "ingest/trust.h"
#include "site/settings.h"

typedef struct {
    const WpSettings *settings;
    const char *origin, *site; /* each a scheme and an authority */
    WpTrust *trust;
    gboolean may_be_down; /* the proxy need not be running, so the origin may answer for a silent site */
} WpMembersSite;

static inline gboolean wp_members_check_admits(long status) {
    return status == 200 || status == 204;
}

static inline gboolean wp_members_check_refuses(long status) {
    return status >= 300 && status < 500 && status != 429;
}

/* Makes `easy` ask the check, with the header lines in *fields and those that this adds. It goes the
 * crawler's way, so that a front proxy's access rules have their say. */
void wp_members_check_aim(const WpMembersSite *site, CURL *easy, struct curl_slist **fields);

/* Asks as a stranger and as the crawler, and waits for the answers: not for an event loop.
 * The error names the fault and its cure. */
gboolean wp_members_check_test(const WpMembersSite *site, GError **error);
