/* proxy/http/params.h: the parameters of a query string or a form. */
#pragma once
#include <glib.h>

/* Names and values in turn (char *), as valid UTF-8. One without a value is passed over. */
GPtrArray *wp_params_parse(const char *text, gssize length);

/* The `index`th value of this name, or NULL. */
const char *wp_params_nth(const GPtrArray *params, const char *name, guint index);

static inline const char *wp_params_get(const GPtrArray *params, const char *name) {
    return wp_params_nth(params, name, 0);
}
