#include "store/location.h"

#include <libpq-fe.h>
#include <string.h>

#include "core/error.h"

#define EXAMPLE "postgresql://user@host:5432/database"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PQconninfoOption, PQconninfoFree)

gboolean wp_location_is_url(const char *location) {
    static const char pattern[] = "^\\s*([a-z][a-z0-9+.:-]*://|postgres(ql)?:)"
                                  "|(^|\\s)(host|hostaddr|dbname|user|password|service)\\s*=";
    return g_regex_match_simple(pattern, location, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* No message here quotes the URL, as libpq's own would. */
static PQconninfoOption *parse(const char *url, GError **error) {
    if (!g_str_has_prefix(url, "postgresql://") && !g_str_has_prefix(url, "postgres://")) {
        g_set_error(error, WP_ERROR, WP_ERROR_USAGE,
                    "the store's address is not a PostgreSQL URL; write it like " EXAMPLE);
        return NULL;
    }
    /* A bare @, / or ? in a password would leave a part of it in the name of the host or the database. */
    const char *authority = strstr(url, "://") + strlen("://");
    const char *last_at = strrchr(authority, '@');
    gboolean is_clear = !last_at || last_at == strpbrk(authority, "@/?");
    PQconninfoOption *options = is_clear ? PQconninfoParse(url, NULL) : NULL;
    if (!options)
        g_set_error(error, WP_ERROR, WP_ERROR_USAGE,
                    "the store's URL is malformed or has an unknown parameter; write it like " EXAMPLE
                    ", and percent-encode any @ / ? & %% in a password");
    return options;
}

gboolean wp_location_vet(const char *location, GError **error) {
    if (!wp_location_is_url(location))
        return TRUE;
    g_autoptr(PQconninfoOption) options = parse(location, error);
    return options != NULL;
}

static void append_option(GString *shown, const PQconninfoOption *options, const char *before,
                          const char *keyword, const char *after) {
    for (; options && options->keyword; options++)
        if (g_str_equal(options->keyword, keyword) && options->val && *options->val) {
            g_string_append(shown, before);
            g_string_append_uri_escaped(shown, options->val, ",:", TRUE);
            g_string_append(shown, after);
        }
}

char *wp_location_shown(const char *location) {
    if (!wp_location_is_url(location))
        return g_utf8_make_valid(location, -1);
    g_autoptr(PQconninfoOption) options = parse(location, NULL);
    GString *shown = g_string_new("postgresql://");
    append_option(shown, options, "", "user", "@");
    append_option(shown, options, "", "host", "");
    append_option(shown, options, ":", "port", "");
    append_option(shown, options, "/", "dbname", "");
    return g_string_free(shown, FALSE);
}
