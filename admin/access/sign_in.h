/* admin/access/sign_in.h: HTTP Basic sign-in, with a limit on failures.
 * Threads: any; a call may wait. */
#pragma once
#include <microhttpd.h>

#include "admin/access/password.h"

#define WP_SIGN_IN_RETRY_SECONDS 6

typedef struct WpSignIns WpSignIns;

typedef enum {
    WP_SIGN_IN_GOOD,
    WP_SIGN_IN_WANTED, /* the password is missing or wrong */
    WP_SIGN_IN_BARRED, /* too many have failed, so this one was not looked at */
} WpSignIn;

/* The password outlives it. */
WpSignIns *wp_sign_ins_new(WpPassword *password);
void wp_sign_ins_free(WpSignIns *sign_ins);

WpSignIn wp_sign_in(WpSignIns *sign_ins, struct MHD_Connection *connection);
