#include "admin/api/traffic/traffic.h"
#include "core/insight/standings.h"
#include "core/rank/suggest.h"
#include "proxy/http/params.h"

static int most_clicks_first(const void *left, const void *right) {
    return (int)(*(const WpPassage *const *)right)->clicks - (int)(*(const WpPassage *const *)left)->clicks;
}

static json_t *list_passages(const WpApiCall *call, const WpTraffic *traffic, WpPageId page,
                             gboolean incoming) {
    g_autoptr(GPtrArray) passages = g_ptr_array_new();
    for (guint i = 0; i < traffic->passages->len; i++) {
        WpPassage *passage = &g_array_index(traffic->passages, WpPassage, i);
        if ((incoming ? passage->to : passage->from) == page)
            g_ptr_array_add(passages, passage);
    }
    g_ptr_array_sort(passages, most_clicks_first);
    json_t *rows = json_array();
    for (guint i = 0; i < passages->len; i++) {
        const WpPassage *passage = passages->pdata[i];
        json_array_append_new(rows, json_pack("{so si si si}", "page",
                                              wp_api_page_by_id(call, incoming ? passage->from : passage->to),
                                              "clicks", passage->clicks, "panel_clicks", passage->by_panel,
                                              "bounces", passage->bounces));
    }
    return rows;
}

/* null for a page that no rule has voted for: it is listed for its text, its links or the longer paths to it.
 */
static json_t *rule_shares(const WpLinks *links, WpPageId to, const WpBonuses *bonuses) {
    const WpLink *link = wp_links_find(links, to);
    double weight = link ? wp_link_weight(links, link, bonuses) * links->scale : 0;
    if (!link || weight <= 0)
        return json_null();
    double shares[WP_RULE_COUNT];
    for (int rule = 0; rule < WP_RULE_COUNT; rule++)
        shares[rule] = bonuses->of[rule] * link->strength[rule] / weight;
    return json_pack("{sf sf sf}", "frequency", shares[WP_RULE_FREQUENCY], "transitivity",
                     shares[WP_RULE_TRANSITIVITY], "symmetry", shares[WP_RULE_SYMMETRY]);
}

static WpBonuses tuned_bonuses(const WpApiCall *call, const WpPage *page) {
    return wp_rank_settings_for(&call->settings->rank, wp_map_site(call->map, page->facts.site)).bonuses;
}

/* What the page's own readers are given: for a hidden page or a site that was only imported, what the owner
 * is. */
static json_t *list_ten(const WpApiCall *call, const WpPage *page) {
    const WpAudience audience = {.clearance = call->settings->privacy.single_user ? WP_VISIBILITY_UNLISTED
                                                                                  : wp_visibility_of(page),
                                 .site = page->facts.site};
    WpLeaders ten;
    wp_suggest(&ten, call->map, &call->settings->rank, &audience,
               &(WpRankTrail){.trail = &page->facts.id, .length = 1});
    WpBonuses bonuses = tuned_bonuses(call, page);
    json_t *rows = json_array();
    for (const WpRanked *entry = ten.items; entry < ten.items + ten.count; entry++)
        json_array_append_new(rows, json_pack("{so sf ss ss so}", "page", wp_api_page(call, entry->page),
                                              "score", entry->score, "reason", entry->reason, "group",
                                              wp_group_name(entry->group), "rules",
                                              rule_shares(&page->links, entry->page->facts.id, &bonuses)));
    return rows;
}

static json_t *standings_json(const WpApiCall *call, const WpTraffic *traffic, WpPageId page) {
    WpTimeline timeline = wp_timeline_of(traffic);
    WpBonuses bonuses = tuned_bonuses(call, wp_map_page(call->map, page));
    g_autoptr(GArray) standings = wp_standings(traffic, &timeline, page, &bonuses);
    json_t *times = json_array();
    for (guint i = 0; i < timeline.count; i++)
        json_array_append_new(times, wp_api_time(timeline.first + i * timeline.step));
    json_t *links = json_array();
    for (guint i = 0; i < standings->len; i++) {
        const WpStanding *standing = &g_array_index(standings, WpStanding, i);
        json_t *places = json_array();
        for (guint stretch = 0; stretch < timeline.count; stretch++)
            json_array_append_new(places, standing->places[stretch] ? json_integer(standing->places[stretch])
                                                                    : json_null());
        json_array_append_new(
            links, json_pack("{so so}", "page", wp_api_page_by_id(call, standing->page), "places", places));
    }
    return json_pack("{so so}", "times", times, "links", links);
}

json_t *wp_api_flows(const WpApiCall *call, GError **error) {
    const WpPage *page = wp_api_read_page(call, wp_params_get(call->params, "url"), error);
    if (!page)
        return NULL;
    WpPageId id = page->facts.id;
    WpPeriod period = {0, call->period.first,
                       call->period.end}; /* readers cross between a forward proxy's sites */
    g_autoptr(WpTraffic) traffic = wp_traffic_new(call->map, call->history, period);
    json_t *answer = wp_api_page_traffic(call, traffic, id);
    json_object_update_new(answer,
                           json_pack("{so so so so}", "sources", list_passages(call, traffic, id, TRUE),
                                     "destinations", list_passages(call, traffic, id, FALSE), "suggestions",
                                     list_ten(call, page), "standings", standings_json(call, traffic, id)));
    return answer;
}
