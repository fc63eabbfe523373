#include "admin/why/checklist.h"
#include "core/rank/suggest.h"
#include "core/study/meaning.h"

#define PIN_IT "To show it all the same, pin it."

typedef struct {
    WpChecklist *list;
    const WpApiCall *call;
    const WpPage *page, *on;
    WpAudience audience;
} Pair;

/* From 1; 0 if it has none. */
static guint place_at(const Pair *pair, guint64 turn, WpLeaders *ten) {
    wp_suggest(ten, pair->call->map, &pair->call->settings->rank, &pair->audience,
               &(WpRankTrail){&pair->on->facts.id, 1, turn});
    for (guint i = 0; i < ten->count; i++)
        if (ten->items[i].page == pair->page)
            return i + 1;
    return 0;
}

static gboolean check_place(const Pair *pair) {
    WpLeaders ten;
    guint place = place_at(pair, 0, &ten);
    if (place && ten.items[place - 1].group == WP_GROUP_PINNED) {
        wp_check(pair->list, "listed", WP_CHECK_PASS, NULL, "It is number %u of %u, because you pinned it.",
                 place, ten.count);
        return TRUE;
    }
    if (place) {
        const char *reason = ten.items[place - 1].reason;
        wp_check(pair->list, "listed", WP_CHECK_PASS, NULL, "It is number %u of %u: \"%s\".", place,
                 ten.count, reason ? reason : "");
        return TRUE;
    }
    for (guint64 turn = 1; turn <= WP_NEAR_MISSES && ten.count == WP_LIST_LENGTH; turn++)
        if (place_at(pair, turn, &ten)) {
            wp_check(pair->list, "outranked", WP_CHECK_FAIL, "To show it always, pin it.",
                     "It just misses the ten, and is lent the last place now and then.");
            return TRUE;
        }
    return FALSE;
}

static const WpControl *find_rule(const Pair *pair, WpControlKind kind) {
    const WpControls *controls = wp_map_site(pair->call->map, pair->on->facts.site)->controls;
    const GArray *rules =
        controls && pair->page->facts.site == pair->on->facts.site ? controls->rules[kind] : NULL;
    for (guint i = 0; rules && i < rules->len; i++) {
        const WpControl *rule = &g_array_index(rules, WpControl, i);
        if (wp_selector_matches(&rule->pages, pair->on->facts.path) &&
            wp_selector_matches(&rule->to, pair->page->facts.path))
            return rule;
    }
    return NULL;
}

static gboolean is_written(const Pair *pair) {
    for (guint i = 0; i < pair->on->facts.written_count; i++)
        if (wp_map_destination(pair->call->map, pair->on->facts.written[i].to) == pair->page)
            return TRUE;
    return FALSE;
}

static gboolean is_kin(const Pair *pair) {
    const WpStudiedPage *studied = wp_studied_page(pair->call->map, pair->on, &pair->audience);
    for (guint i = 0; studied && i < studied->kin_count; i++)
        if (studied->kin[i] == pair->page->facts.id)
            return TRUE;
    return FALSE;
}

static guint later_visitors(const Pair *pair) {
    const WpCompanions *row = &pair->on->links.companions;
    for (guint i = 0; i < row->count; i++)
        if (row->items[i].to == pair->page->facts.id)
            return row->items[i].visitors;
    return 0;
}

static void check_evidence(const Pair *pair) {
    guint needed = pair->call->settings->rank.min_visitors;
    const WpLink *link = wp_links_find(&pair->on->links, pair->page->facts.id);
    guint visitors = MAX(link ? (guint)link->visitors : 0, later_visitors(pair));
    gboolean written = is_written(pair);
    if (written && pair->page->is_everywhere)
        wp_check(
            pair->list, "furniture", WP_CHECK_FAIL, PIN_IT,
            "Most pages link to it, so it gets only a place that nothing particular to this page wants.");
    else if (!written && visitors > 0 && visitors < needed)
        wp_check(pair->list, "few_visitors", WP_CHECK_FAIL,
                 "Wait for more readers, lower learn.min_visitors, or pin it.",
                 "Only %u of the %u visitors needed for a new link %s read both pages in one visit.",
                 visitors, needed, visitors == 1 ? "has" : "have");
    else if (written || visitors > 0 || is_kin(pair))
        wp_check(pair->list, "outranked", WP_CHECK_FAIL, PIN_IT, "%s, but other pages rank higher.",
                 written        ? "The page links to it"
                 : visitors > 0 ? "Readers have read both in one visit"
                                : "The two are related by their text or links");
    else
        wp_check(pair->list, "no_evidence", WP_CHECK_FAIL, "Link to it from the page, or pin it.",
                 "Nothing ties the two closely: no link, no reader's visit, and too little likeness in text "
                 "or links.");
}

/* FALSE if the two can never meet. A hidden pair is ranked on, as the owner's commands would rank it. */
static gboolean check_visibility(Pair *pair) {
    const WpSettings *settings = pair->call->settings;
    gboolean spans_sites = settings->privacy.single_user && !wp_proxy_is_reverse(pair->call->proxy);
    pair->audience = (WpAudience){.clearance = settings->privacy.single_user ? WP_VISIBILITY_UNLISTED
                                               : wp_visibility_of(pair->on) == WP_VISIBILITY_MEMBERS ||
                                                       wp_visibility_of(pair->page) == WP_VISIBILITY_MEMBERS
                                                   ? WP_VISIBILITY_MEMBERS
                                                   : WP_VISIBILITY_PUBLIC,
                                  .site = spans_sites ? 0 : pair->on->facts.site};
    if (!spans_sites && pair->page->facts.site != pair->on->facts.site) {
        wp_check(pair->list, "other_site", WP_CHECK_FAIL, NULL, "A panel lists pages of its own site only.");
        return FALSE;
    }
    gboolean has_list = wp_may_list_from(pair->on, &pair->audience);
    gboolean may_be_shown = wp_may_show(pair->page, &pair->audience);
    if (!has_list)
        wp_check(pair->list, "on_hidden", WP_CHECK_FAIL, "Ask why about that page.",
                 "%s is not public, so its panel lists nothing.", pair->on->facts.path);
    if (!may_be_shown)
        wp_check(pair->list, "hidden", WP_CHECK_FAIL, NULL, "%s is hidden from readers.",
                 pair->page->facts.path);
    if (has_list && may_be_shown) {
        if (pair->audience.clearance == WP_VISIBILITY_MEMBERS)
            wp_check(pair->list, "members", WP_CHECK_NOTE, NULL, "This holds for signed-in readers only.");
        return TRUE;
    }
    pair->audience.clearance = WP_VISIBILITY_UNLISTED;
    if (!wp_may_list_from(pair->on, &pair->audience) || !wp_may_show(pair->page, &pair->audience))
        return FALSE;
    wp_check(pair->list, "as_owner", WP_CHECK_NOTE, NULL, "What follows would hold if no page were hidden.");
    return TRUE;
}

void wp_why_listed(WpChecklist *list, const WpSubject *subject, const WpSubject *on) {
    Pair pair = {.list = list, .call = subject->call, .page = subject->page, .on = on->page};
    if (!pair.page || !pair.on) {
        const WpUrl *url = pair.on ? &subject->url : &on->url;
        wp_check(list, "unknown", WP_CHECK_FAIL, NULL, "No page is known at %s%s.", url->origin, url->path);
        return;
    }
    if (pair.page == pair.on) {
        wp_check(list, "same_page", WP_CHECK_FAIL, NULL,
                 "The two addresses are one page, which never suggests itself.");
        return;
    }
    if (!check_visibility(&pair) || check_place(&pair))
        return;
    const WpControl *block = find_rule(&pair, WP_CONTROL_BLOCK);
    if (block)
        wp_check(list, "blocked", WP_CHECK_FAIL, "Remove that rule under Controls.",
                 "A rule of yours blocks %s on %s.", block->to.text, block->pages.text);
    else if (find_rule(&pair, WP_CONTROL_PIN))
        wp_check(list, "pinned", WP_CHECK_FAIL, "Remove another pin under Controls.",
                 "You pinned it, but other pins take all ten places.");
    else if (!wp_scopes_agree(wp_page_scope(pair.page), wp_page_scope(pair.on)))
        wp_check(list, "other_scope", WP_CHECK_FAIL, "If they belong together, change rank.scopes.",
                 "It lies in %.*s, and readers of %.*s are kept within their own version or language.",
                 (int)pair.page->scope_length, pair.page->facts.path, (int)pair.on->scope_length,
                 pair.on->facts.path);
    else
        check_evidence(&pair);
}
