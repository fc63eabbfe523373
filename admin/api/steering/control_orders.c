#include "admin/api/steering/control_orders.h"

#include <string.h>

#include "core/error.h"
#include "store/owner/controls.h"

#define PATIENCE_MS 10000
#define MOST_STARS 8

const WpMapSite *wp_api_chosen_site(const WpApiCall *call) {
    return call->period.site ? wp_map_site(call->map, call->period.site) : wp_map_only_site(call->map);
}

static guint count_of(const char *text, char wanted) {
    guint count = 0;
    for (; *text; text++)
        count += *text == wanted;
    return count;
}

/* A pattern is normalised like the paths that it must match. If that dropped a part of it, it would match
 * more than was meant. */
static gboolean check_pattern(const char *field, const char *text, const char *path, GError **error) {
    if (count_of(text, '*') > MOST_STARS)
        return wp_refuse(error, "%s: a pattern may have %d stars; use fewer", field, MOST_STARS);
    if (count_of(text, '*') != count_of(path, '*') || count_of(text, '=') != count_of(path, '=') ||
        (strchr(text, '?') && !strchr(path, '?')) || strchr(text, '#'))
        return wp_refuse(error,
                         "%s: part of \"%s\" is never in a page's path; leave out fragments, tracking "
                         "parameters, and stars in the host",
                         field, text);
    return TRUE;
}

gboolean wp_api_read_selector(const WpApiCall *call, const char *field, const char *text, gboolean is_exact,
                              const WpMapSite **site, WpSelector *selector, GError **error) {
    g_autofree char *typed = g_strstrip(g_strdup(text ? text : ""));
    if (!*typed)
        return wp_refuse(error, "%s: give a page such as /about.html, or a pattern such as /news/*", field);
    gboolean is_pattern = !is_exact && strchr(typed, '*');
    g_autofree char *rooted = g_strconcat(*typed == '*' ? "/" : "", typed, NULL);
    WpApiCall on_site = *call;
    on_site.period.site = *site ? (*site)->id : call->period.site;
    g_auto(WpUrl) url = {0};
    if (!wp_api_read_url(&on_site, rooted, &url, error)) {
        g_prefix_error(error, "%s: ", field);
        return FALSE;
    }
    const WpMapSite *named = wp_map_find_site(call->map, url.origin);
    if (!named)
        return wp_refuse(error, "%s: no site %s is known; give a path on your own site", field, url.origin);
    if (*site && *site != named)
        return wp_refuse(error, "%s: %s is another site; name pages of %s", field, url.origin,
                         (*site)->origin);
    if (is_pattern && !check_pattern(field, typed, url.path, error))
        return FALSE;
    const WpPage *page = is_pattern ? NULL : wp_map_find(call->map, &url);
    *site = named;
    *selector =
        wp_selector_make(page && page->facts.site == named->id ? page->facts.path : url.path, is_pattern);
    return TRUE;
}

static guint match_pattern(const WpMapSite *site, const WpSelector *pattern, GPtrArray *matched) {
    guint count = 0;
    GHashTableIter pages;
    void *path;
    void *page;
    for (g_hash_table_iter_init(&pages, site->pages); g_hash_table_iter_next(&pages, &path, &page);) {
        if (!wp_selector_matches(pattern, path) || !wp_may_show(page, &WP_AUDIENCE_OWNER))
            continue;
        count++;
        if (matched)
            g_ptr_array_add(matched, page);
    }
    return count;
}

json_t *wp_api_selector(const WpApiCall *call, const WpMapSite *site, const WpSelector *selector,
                        GPtrArray *matched) {
    if (!selector->text)
        return json_null();
    WpPage *page = selector->glob ? NULL : g_hash_table_lookup(site->pages, selector->text);
    page = wp_may_show(page, &WP_AUDIENCE_OWNER) ? page : NULL;
    if (page && matched)
        g_ptr_array_add(matched, page);
    guint matches = selector->glob ? match_pattern(site, selector, matched) : page != NULL;
    return json_pack("{ss sb so si}", "text", selector->text, "is_pattern", selector->glob != NULL, "page",
                     wp_api_page(call, page), "matches", matches);
}

gboolean wp_api_check_fields(const WpApiCall *call, const char *const *fields, GError **error) {
    g_autofree char *known = g_strjoinv(", ", (char **)fields);
    if (!json_is_object(call->body))
        return wp_refuse(error, "send a JSON object with the fields %s", known);
    const char *name;
    const json_t *value;
    json_object_foreach((json_t *)call->body, name, value) {
        if (!g_strv_contains(fields, name))
            return wp_refuse(error, "there is no field \"%s\" here; the fields are %s", name, known);
    }
    return TRUE;
}

json_t *wp_api_once_in_effect(const WpApiCall *call, json_t *answer) {
    gint64 event = call->proxy ? wp_store_last_event(call->store) : 0;
    gboolean in_effect = event && wp_learner_await(call->proxy->learner, event, PATIENCE_MS);
    json_object_set_new(answer, "in_effect", json_boolean(in_effect));
    return answer;
}
