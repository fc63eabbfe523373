#include "core/collective/whatif/hindrance.h"

#include "core/insight/missing.h"
#include "core/map/visibility.h"

static gboolean has_rule(const WpMap *map, WpControlKind kind, const WpPage *from, const WpPage *to) {
    const GArray *rules =
        from->marks & 1U << kind ? wp_map_site(map, from->facts.site)->controls->rules[kind] : NULL;
    for (guint i = 0; rules && i < rules->len; i++) {
        const WpControl *rule = &g_array_index(rules, WpControl, i);
        if (wp_selector_matches(&rule->to, to->facts.path) &&
            wp_selector_matches(&rule->pages, from->facts.path))
            return TRUE;
    }
    return FALSE;
}

/* The least that a reader who is given the page's panel may see. */
static WpAudience readers_of(const WpPage *page, gboolean is_single_user) {
    WpAudience readers = {.clearance = is_single_user ? WP_VISIBILITY_UNLISTED : WP_VISIBILITY_PUBLIC};
    if (!wp_may_list_from(page, &readers))
        readers.clearance = MAX(readers.clearance, WP_VISIBILITY_MEMBERS);
    return readers;
}

gboolean wp_page_takes_pins(const WpPage *page, gboolean is_single_user) {
    WpAudience readers = readers_of(page, is_single_user);
    return wp_may_list_from(page, &readers) && !(page->marks & WP_MARK_PANEL_OFF);
}

WpHindrance wp_hindrance_of(const WpTraffic *traffic, const WpPage *from, const WpPage *to,
                            gboolean is_single_user) {
    WpAudience readers = readers_of(from, is_single_user);
    if (wp_traffic_has_link(traffic, from->facts.id, to->facts.id))
        return WP_HINDRANCE_WRITTEN;
    if (has_rule(traffic->map, WP_CONTROL_BLOCK, from, to))
        return WP_HINDRANCE_BLOCKED;
    if (has_rule(traffic->map, WP_CONTROL_PIN, from, to))
        return WP_HINDRANCE_PINNED;
    if (!wp_may_show(to, &readers))
        return WP_HINDRANCE_HIDDEN_TARGET;
    if (!wp_may_list_from(from, &readers))
        return WP_HINDRANCE_HIDDEN_SOURCE;
    return from->marks & WP_MARK_PANEL_OFF ? WP_HINDRANCE_PANEL_OFF : WP_HINDRANCE_NONE;
}
