#include "admin/health/skips.h"
#include "admin/why/checklist.h"
#include "core/never_stored.h"
#include "proxy/watch/outcomes.h"

static void check_mode(WpChecklist *list, const WpSubject *subject) {
    WpPanelMode mode = subject->call->settings->panel.mode;
    const WpControls *controls = subject->site ? subject->site->controls : NULL;
    if (mode == WP_PANEL_OFF)
        wp_check(list, "mode", WP_CHECK_FAIL, "Set panel.mode = inline, and restart.",
                 "panel.mode is off, so no page is changed.");
    else if (wp_controls_marks(controls, subject->url.path) & WP_MARK_PANEL_OFF)
        wp_check(list, "switched_off", WP_CHECK_FAIL, "Remove that rule under Controls.",
                 "A rule of yours switches the panel off here.");
    else if (mode == WP_PANEL_SCRIPT)
        wp_check(list, "mode", WP_CHECK_NOTE, NULL,
                 "panel.mode is script, so the panel shows only in a browser that runs scripts.");
    else
        wp_check(list, "mode", WP_CHECK_PASS, NULL, "The panel is switched on.");
    if (list->worst != WP_CHECK_FAIL && controls && controls->split.percent)
        wp_check(list, "comparison", WP_CHECK_NOTE,
                 "If you are one of them, try another browser, or stop it under Comparison.",
                 "A comparison is running, which withholds the panel from %u%% of visitors.",
                 controls->split.percent);
}

/* An answer that was no page is remembered under the address as it was asked for. */
static gboolean find_outcome(const WpSubject *subject, WpOutcome *outcome) {
    const WpProxy *proxy = subject->call->proxy;
    const char *origin = wp_proxy_is_reverse(proxy) ? NULL : subject->url.origin;
    const char *paths[] = {subject->url.spelling, subject->url.path};
    for (gsize i = 0; i < G_N_ELEMENTS(paths); i++)
        if (paths[i] && wp_outcomes_get(proxy->outcomes, wp_outcomes_key(proxy->outcomes, origin, paths[i]),
                                        outcome, g_get_monotonic_time() / 1000))
            return TRUE;
    return FALSE;
}

static char *time_ago(guint minutes) {
    if (minutes < 2)
        return g_strdup("just now");
    if (minutes < 120)
        return g_strdup_printf("%u minutes ago", minutes);
    return minutes < 48 * 60 ? g_strdup_printf("%u hours ago", minutes / 60)
                             : g_strdup_printf("%u days ago", minutes / (24 * 60));
}

static void check_policy(WpChecklist *list, const WpOutcome *outcome) {
    if (outcome->forbids_script)
        wp_check(
            list, "csp_script", WP_CHECK_NOTE, "Allow 'self' in script-src and connect-src.",
            "Its Content-Security-Policy forbids our script, so the links stay at the page's end and are the "
            "same for every reader.");
    if (outcome->forbids_style)
        wp_check(list, "csp_style", WP_CHECK_NOTE, "Allow 'self' in style-src.",
                 "Its Content-Security-Policy forbids our styles, so the panel is a plain list.");
    if (outcome->forbids_form)
        wp_check(list, "csp_form", WP_CHECK_NOTE, "Allow 'self' in form-action.",
                 "Its Content-Security-Policy forbids our search form.");
}

static void check_unseen(WpChecklist *list, const WpSubject *subject) {
    gboolean is_tunnelled =
        !wp_proxy_is_reverse(subject->call->proxy) && g_str_has_prefix(subject->url.origin, "https:");
    wp_check(list, "unseen", WP_CHECK_UNKNOWN,
             is_tunnelled
                 ? "HTTPS is tunnelled untouched unless forward.intercept lists its host. If it does, reload "
                   "the page without the cache, and ask again."
                 : "Reload it without the cache, and ask again. If nothing changes, a cache or a front proxy "
                   "answers it without wornpath, or it loads in a frame or by script.",
             "The proxy has not passed it as a page lately.");
}

static void check_outcome(WpChecklist *list, const WpSubject *subject) {
    WpOutcome outcome;
    if (!find_outcome(subject, &outcome)) {
        check_unseen(list, subject);
        return;
    }
    g_autofree char *when = time_ago(outcome.minutes_ago);
    if (outcome.skip == WP_SKIP_NONE) {
        wp_check(list, "passed", WP_CHECK_PASS, NULL, "It was given a panel when it last passed, %s.", when);
        check_policy(list, &outcome);
        return;
    }
    if (outcome.skip == WP_SKIP_OFF) {
        if (list->worst != WP_CHECK_FAIL)
            wp_check(list, "off", WP_CHECK_UNKNOWN, "Reload it, and ask again.",
                     "The panel was still off when it last passed, %s.", when);
        return;
    }
    const WpSkipWords *words = wp_skip_words(outcome.skip);
    if (outcome.skip == WP_SKIP_STATUS)
        wp_check(list, words->name, WP_CHECK_FAIL, words->cure,
                 "It had no panel when it last passed, %s, because the status was %u.", when, outcome.status);
    else
        wp_check(list, words->name, WP_CHECK_FAIL, words->cure,
                 "It had no panel when it last passed, %s, because %s.", when, words->cause);
}

void wp_why_panel(WpChecklist *list, const WpSubject *subject) {
    const WpProxy *proxy = subject->call->proxy;
    if (subject->is_outside) {
        wp_check(list, "outside", WP_CHECK_FAIL, "Give the address that readers use, or correct --site.",
                 "It lies outside the site, which is %s%s.", proxy->site.origin, proxy->site_folder);
        return;
    }
    check_mode(list, subject);
    check_outcome(list, subject);
    const WpPage *page = wp_map_find(subject->call->map, &subject->url);
    gboolean has_list = wp_may_list_from(page, &(WpAudience){.clearance = proxy->settings->privacy.single_user
                                                                              ? WP_VISIBILITY_UNLISTED
                                                                              : WP_VISIBILITY_MEMBERS});
    if (list->worst != WP_CHECK_FAIL && !has_list)
        wp_check(list, "no_list", WP_CHECK_NOTE, NULL,
                 "Its panel holds the search form alone, as the page is %s.",
                 wp_path_is_never_stored(subject->url.path) ? "never stored" : "not public");
}
