#include "admin/api/call.h"

#include <string.h>

#include "core/error.h"
#include "proxy/http/params.h"

#define DAY_MS ((gint64)WP_SECONDS_A_DAY * 1000)

static gboolean read_day(const WpApiCall *call, const char *name, gint64 later_ms, gint64 *time,
                         GError **error) {
    const char *text = wp_params_get(call->params, name);
    if (!text || !*text)
        return TRUE;
    g_autofree char *midnight = g_strconcat(text, "T00:00:00Z", NULL);
    g_autoptr(GDateTime) day =
        strlen(text) == strlen("2030-01-31") ? g_date_time_new_from_iso8601(midnight, NULL) : NULL;
    if (!day)
        return wp_refuse(error, "%s: \"%s\" is not a day; write it like 2030-01-31", name, text);
    *time = g_date_time_to_unix(day) * 1000 + later_ms;
    return TRUE;
}

static gboolean read_site(WpApiCall *call, GError **error) {
    const char *text = wp_params_get(call->params, "site");
    g_auto(WpUrl) named = {0};
    if (text && *text && !wp_url_parse_site(&named, text, error))
        return FALSE;
    const char *own = call->proxy ? call->proxy->site.origin : NULL;
    const WpMapSite *site =
        named.origin || own ? wp_map_find_site(call->map, named.origin ? named.origin : own) : NULL;
    if (named.origin && !site)
        return wp_refuse(error, "the store holds no site %s; /api/sites lists those that it holds",
                         named.origin);
    call->period.site = site ? site->id : call->period.site;
    return TRUE;
}

gboolean wp_api_read_period(WpApiCall *call, GError **error) {
    call->period = WP_ALL_TIME(call->period.site);
    if (!read_site(call, error) || !read_day(call, "from", 0, &call->period.first, error) ||
        !read_day(call, "to", DAY_MS, &call->period.end, error))
        return FALSE;
    return call->period.first < call->period.end ||
           wp_refuse(error, "\"from\" is later than \"to\"; swap them");
}

gboolean wp_api_read_count(const WpApiCall *call, const char *name, guint usual, guint most, guint *count,
                           GError **error) {
    const char *text = wp_params_get(call->params, name);
    guint64 number = usual;
    if (text && !g_ascii_string_to_unsigned(text, 10, 1, most, &number, NULL))
        return wp_refuse(error, "%s: \"%s\" is not a number from 1 to %u", name, text, most);
    *count = (guint)number;
    return TRUE;
}

gboolean wp_api_read_number(const WpApiCall *call, const char *field, json_int_t least, json_int_t most,
                            json_int_t *number, GError **error) {
    const json_t *value = json_object_get(call->body, field);
    *number = value ? json_integer_value(value) : *number;
    return ((!value || json_is_integer(value)) && *number >= least && *number <= most) ||
           wp_refuse(error, "%s: give a whole number from %" JSON_INTEGER_FORMAT " to %" JSON_INTEGER_FORMAT,
                     field, least, most);
}

gboolean wp_api_read_url(const WpApiCall *call, const char *text, WpUrl *url, GError **error) {
    const WpMapSite *site =
        call->period.site ? wp_map_site(call->map, call->period.site) : wp_map_only_site(call->map);
    g_autofree char *home = site ? g_strconcat(site->origin, site->home, NULL) : NULL;
    g_autofree char *typed = g_strstrip(g_strdup(text ? text : ""));
    if (!*typed || !wp_url_parse(url, home, typed))
        return wp_refuse(error, "\"%s\" is not a page's address; give it in full%s", typed,
                         site ? ", or as a path" : "");
    return TRUE;
}

const WpPage *wp_api_read_page(const WpApiCall *call, const char *text, GError **error) {
    g_auto(WpUrl) url = {0};
    if (!wp_api_read_url(call, text, &url, error))
        return NULL;
    const WpPage *page = wp_map_find(call->map, &url);
    if (!page)
        g_set_error(error, WP_ERROR, WP_ERROR_USAGE,
                    "no page is known at %s%s; nobody has visited it, and it was not crawled", url.origin,
                    url.path);
    return page;
}

json_t *wp_api_page(const WpApiCall *call, const WpPage *page) {
    if (!page)
        return json_null();
    g_autoptr(GString) url = g_string_new("");
    wp_map_append_url(call->map, page, page->facts.site == call->period.site ? call->origin : NULL, url);
    return json_pack("{ss ss ss ss}", "url", url->str, "path", page->facts.path, "title", wp_page_label(page),
                     "visibility", wp_visibility_name(wp_visibility_of(page)));
}

json_t *wp_api_page_by_id(const WpApiCall *call, WpPageId id) {
    return wp_api_page(call, wp_map_resolve(call->map, id));
}

json_t *wp_api_time(gint64 time) {
    g_autoptr(GDateTime) moment = g_date_time_new_from_unix_utc(time / 1000);
    g_autofree char *text = moment ? g_date_time_format_iso8601(moment) : NULL;
    return text ? json_string(text) : json_null();
}

json_t *wp_api_ratio(double part, double whole) {
    return whole > 0 ? json_real(part / whole) : json_null();
}
