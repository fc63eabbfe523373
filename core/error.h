/* core/error.h: the one error domain. A message is one line that names the cause and the cure. */
#pragma once
#include <glib.h>

#define WP_ERROR (g_quark_from_static_string("wornpath"))

typedef enum {
    WP_ERROR_USAGE, /* a wrong call or setting: exit status 2 */
    WP_ERROR_FAILED,
    WP_ERROR_STORE_TROUBLE, /* locked, full or read-only: it may pass */
} WpErrorCode;

/* Both set *error and give FALSE, so that a function can `return wp_fail(...)`. */
#define wp_fail(error, ...) (g_set_error(error, WP_ERROR, WP_ERROR_FAILED, __VA_ARGS__), FALSE)
#define wp_refuse(error, ...) (g_set_error(error, WP_ERROR, WP_ERROR_USAGE, __VA_ARGS__), FALSE)
