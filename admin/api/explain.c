#include "admin/api/routes.h"
#include "admin/why/checklist.h"
#include "proxy/http/params.h"

static void subject_clear(WpSubject *subject) {
    wp_url_clear(&subject->url);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpSubject, subject_clear)

static gboolean read_subject(WpSubject *subject, const WpApiCall *call, const char *text, GError **error) {
    const WpProxy *proxy = call->proxy;
    subject->call = call;
    if (!wp_api_read_url(call, text, &subject->url, error))
        return FALSE;
    subject->site = wp_map_find_site(call->map, subject->url.origin);
    subject->exact = wp_map_find_exact(call->map, &subject->url);
    const WpPage *end = subject->exact ? wp_map_destination(call->map, subject->exact->facts.id) : NULL;
    subject->page = end ? end : subject->exact;
    if (wp_proxy_is_reverse(proxy)) {
        gboolean is_own = g_str_equal(subject->url.origin, proxy->site.origin) ||
                          (subject->site && subject->site == wp_map_find_site(call->map, proxy->site.origin));
        subject->is_outside = !is_own || !g_str_has_prefix(subject->url.path, proxy->site_folder);
    }
    return TRUE;
}

/* It goes by what is known already, and fetches nothing. */
static json_t *why(const WpApiCall *call, GError **error) {
    const char *on_text = wp_params_get(call->params, "on");
    gboolean has_on = on_text && *on_text;
    g_auto(WpSubject) subject = {0};
    g_auto(WpSubject) on = {0};
    if (!read_subject(&subject, call, wp_params_get(call->params, "url"), error) ||
        (has_on && !read_subject(&on, call, on_text, error)))
        return NULL;
    WpChecklist panel = {0};
    WpChecklist shown = {0};
    WpChecklist listed = {0};
    wp_why_panel(&panel, &subject);
    wp_why_shown(&shown, &subject);
    if (has_on)
        wp_why_listed(&listed, &subject, &on);
    return json_pack("{ss+ so so so so so}", "url", subject.url.origin, subject.url.path, "page",
                     wp_api_page(call, subject.page), "on", wp_api_page(call, on.page), "panel",
                     wp_checklist_json(&panel), "shown", wp_checklist_json(&shown), "listed",
                     has_on ? wp_checklist_json(&listed) : json_null());
}

const WpApiRoute wp_api_explain_routes[] = {{"GET", "why", why}, {0}};
