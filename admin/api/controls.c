/* admin/api/controls.c: the owner's pins, blocks, exclusions and panel switches, and forgetting a page. */
#include "admin/api/api.h"
#include "admin/api/call.h"
#include "core/error.h"
#include "proxy/http/message.h"
#include "store/forgetting.h"
#include "store/owner.h"

#define PREVIEWED_PAGES 10

static const char *text_of(const WpApiCall *call, const char *field) {
    return json_string_value(json_object_get(call->body, field));
}

static void append_rules(json_t *list, const WpApiCall *call, const WpMapSite *site, const GArray *rules) {
    g_autofree char *address = wp_api_site_address(call->map, site);
    for (guint i = 0; i < rules->len; i++) {
        const WpControl *rule = &g_array_index(rules, WpControl, i);
        json_array_append_new(list, json_pack("{sI ss ss so so so}", "id", (json_int_t)rule->id, "kind",
                                              wp_control_kind_name(rule->kind), "site", address, "pages",
                                              wp_api_selector(call, site, &rule->pages, NULL), "to",
                                              wp_api_selector(call, site, &rule->to, NULL), "made_at",
                                              wp_api_time(rule->made_at)));
    }
}

json_t *wp_api_controls(const WpApiCall *call, G_GNUC_UNUSED GError **error) {
    json_t *list = json_array();
    for (WpSiteId id = 1; id < call->map->sites->len; id++) {
        const WpMapSite *site = wp_map_site(call->map, id);
        if (!site || !site->controls || (call->period.site && id != call->period.site))
            continue;
        for (int kind = 0; kind < WP_CONTROL_KINDS; kind++)
            append_rules(list, call, site, site->controls->rules[kind]);
    }
    return json_pack("{so si sb sb}", "rules", list, "most_rules", WP_MOST_CONTROLS, "is_off_by_setting",
                     call->settings->panel.mode == WP_PANEL_OFF, "has_site",
                     wp_api_chosen_site(call) != NULL);
}

static int most_clicked_first(const void *left, const void *right) {
    const WpPage *a = *(const WpPage *const *)left;
    const WpPage *b = *(const WpPage *const *)right;
    if (a->arrivals != b->arrivals)
        return a->arrivals < b->arrivals ? 1 : -1;
    return g_strcmp0(a->facts.path, b->facts.path);
}

json_t *wp_api_preview_control(const WpApiCall *call, GError **error) {
    const WpMapSite *site = NULL;
    g_auto(WpSelector) selector = {0};
    if (!wp_api_read_selector(call, "pages", wp_params_get(call->params, "pages"), FALSE, &site, &selector,
                              error))
        return NULL;
    g_autoptr(GPtrArray) matched = g_ptr_array_new();
    json_t *answer = wp_api_selector(call, site, &selector, matched);
    g_ptr_array_sort(matched, most_clicked_first);
    json_t *pages = json_array();
    for (guint i = 0; i < MIN(matched->len, PREVIEWED_PAGES); i++)
        json_array_append_new(pages, wp_api_page(call, matched->pdata[i]));
    json_object_set_new(answer, "pages", pages);
    return answer;
}

static gboolean read_kind(const char *name, WpControlKind *kind, GError **error) {
    for (*kind = 0; *kind < WP_CONTROL_KINDS; ++*kind)
        if (g_strcmp0(name, wp_control_kind_name(*kind)) == 0)
            return TRUE;
    return wp_refuse(error, "kind: give \"pin\", \"block\", \"exclude\" or \"panel_off\"");
}

static gboolean check_link(const WpMapSite *site, const WpControl *rule, GError **error) {
    if (!rule->pages.glob && !rule->to.glob && g_str_equal(rule->pages.text, rule->to.text))
        return wp_refuse(error, "to: a panel never lists its own page; name another");
    if (rule->kind == WP_CONTROL_BLOCK)
        return TRUE;
    if (rule->to.glob)
        return wp_refuse(error, "to: a pin leads to one page; give its address without a *");
    return wp_may_show(g_hash_table_lookup(site->pages, rule->to.text), &WP_AUDIENCE_OWNER) ||
           wp_refuse(error, "to: no page is known at %s; check the address, or wait for the crawler",
                     rule->to.text);
}

static gboolean read_rule(const WpApiCall *call, const WpMapSite **site, WpControl *rule, GError **error) {
    gboolean is_exact = json_is_true(json_object_get(call->body, "exact"));
    if (!wp_api_check_fields(call, (const char *const[]){"kind", "pages", "to", "exact", NULL}, error) ||
        !read_kind(text_of(call, "kind"), &rule->kind, error) ||
        !wp_api_read_selector(call, "pages", text_of(call, "pages"), is_exact, site, &rule->pages, error))
        return FALSE;
    if (rule->kind != WP_CONTROL_PIN && rule->kind != WP_CONTROL_BLOCK)
        return !json_object_get(call->body, "to") ||
               wp_refuse(error, "to: only a pin or a block has one; leave it out");
    return wp_api_read_selector(call, "to", text_of(call, "to"), is_exact, site, &rule->to, error) &&
           check_link(*site, rule, error);
}

static json_t *store_rule(const WpApiCall *call, const WpMapSite *site, WpControl *rule, GError **error) {
    rule->made_at = g_get_real_time() / 1000;
    gint64 id = wp_store_add_control(call->store, site->id, rule, error);
    return id ? wp_api_once_in_effect(call, json_pack("{sI}", "id", (json_int_t)id)) : NULL;
}

json_t *wp_api_add_control(const WpApiCall *call, GError **error) {
    const WpMapSite *site = NULL;
    g_auto(WpControl) rule = {0};
    return read_rule(call, &site, &rule, error) ? store_rule(call, site, &rule, error) : NULL;
}

json_t *wp_api_remove_control(const WpApiCall *call, GError **error) {
    const json_t *id = json_object_get(call->body, "id");
    gboolean ok = wp_api_check_fields(call, (const char *const[]){"id", NULL}, error) &&
                  (json_is_integer(id) || wp_refuse(error, "id: give a rule's number, from /api/controls")) &&
                  wp_store_remove_control(call->store, json_integer_value(id), error);
    return ok ? wp_api_once_in_effect(call, json_object()) : NULL;
}

static json_t *switch_on(const WpApiCall *call, const WpMapSite *site, const WpSelector *pages,
                         GError **error) {
    const GArray *rules = site->controls ? site->controls->rules[WP_CONTROL_PANEL_OFF] : NULL;
    for (guint i = 0; rules && i < rules->len; i++) {
        const WpControl *rule = &g_array_index(rules, WpControl, i);
        if (g_str_equal(rule->pages.text, pages->text) &&
            !wp_store_remove_control(call->store, rule->id, error))
            return NULL;
    }
    for (guint i = 0; rules && i < rules->len; i++) {
        const WpSelector *wider = &g_array_index(rules, WpControl, i).pages;
        if (!g_str_equal(wider->text, pages->text) && wp_selector_matches(wider, pages->text))
            return wp_api_once_in_effect(call, json_pack("{ss}", "still_off_by", wider->text));
    }
    return wp_api_once_in_effect(call, json_object());
}

json_t *wp_api_switch_panel(const WpApiCall *call, GError **error) {
    const json_t *on = json_object_get(call->body, "on");
    const char *pages = json_object_get(call->body, "pages") ? text_of(call, "pages") : "*";
    const WpMapSite *site = NULL;
    g_auto(WpControl) rule = {.kind = WP_CONTROL_PANEL_OFF};
    if (!wp_api_check_fields(call, (const char *const[]){"on", "pages", NULL}, error) ||
        !(json_is_boolean(on) || wp_refuse(error, "on: give true or false")) ||
        !wp_api_read_selector(call, "pages", pages, FALSE, &site, &rule.pages, error))
        return NULL;
    return json_is_true(on) ? switch_on(call, site, &rule.pages, error)
                            : store_rule(call, site, &rule, error);
}

json_t *wp_api_forget(const WpApiCall *call, GError **error) {
    if (!wp_api_check_fields(call, (const char *const[]){"url", NULL}, error))
        return NULL;
    const WpPage *page = wp_api_read_page(call, text_of(call, "url"), error);
    guint pages = 0;
    if (!page || !wp_store_forget_pages(call->store, call->map, page->facts.site, page->facts.path, TRUE,
                                        &pages, error))
        return NULL;
    return wp_api_once_in_effect(call, json_pack("{si}", "pages", pages));
}
