#include "core/learn/votes.h"

#include <math.h>

/* What an event's voter has done today on one page. */
typedef struct {
    guint8 has_arrived : 1;
    guint8 has_listed : 1;
    guint8 departures : 6; /* that evaporated its votes */
} VoterOnPage;

#define BOUNCE_CREDIT 0.1
#define FULL_READING_MS 10000.0

typedef struct {
    WpPage *from, *to;
    guint64 visitor_key; /* its entry has a bit for each rule that this visitor has voted by */
    guint64 address_key; /* its entry counts each rule's votes from the address */
} Vote;

typedef union {
    VoterOnPage record;
    guint8 byte;
} PackedRecord;

static guint64 todays_key(const WpVoting *voting, guint64 voter, const WpPage *from, const WpPage *to,
                          guint kind) {
    return wp_voter_key(voter, from->facts.id, to->facts.id,
                        (guint64)wp_day_of(voting->event->time) << 8 | kind);
}

/* No vote is for a link from a page to itself, so that key is free. */
static guint64 page_key(const WpVoting *voting, const WpPage *page) {
    return todays_key(voting, wp_event_voter(voting->event), page, page, 0);
}

static VoterOnPage voter_on_page(const WpVoting *voting, const WpPage *page) {
    return (PackedRecord){.byte = (guint8)wp_voters_get(voting->voters, page_key(voting, page))}.record;
}

static void set_voter_on_page(const WpVoting *voting, const WpPage *page, VoterOnPage record) {
    wp_voters_set(voting->voters, page_key(voting, page), (PackedRecord){record}.byte);
}

static gboolean find_vote(const WpVoting *voting, const WpTrailView *view, WpRule rule, Vote *vote) {
    const WpPageId ends[WP_RULE_COUNT][2] = {
        [WP_RULE_FREQUENCY] = {view->from, view->page},
        [WP_RULE_TRANSITIVITY] = {view->before, view->page},
        [WP_RULE_SYMMETRY] = {view->page, view->from},
    };
    vote->from = wp_map_resolve(voting->map, ends[rule][0]);
    vote->to = wp_map_resolve(voting->map, ends[rule][1]);
    if (!vote->from || !vote->to || vote->from == vote->to)
        return FALSE;
    vote->visitor_key = todays_key(voting, voting->event->visitor, vote->from, vote->to, WP_RULE_COUNT);
    vote->address_key = todays_key(voting, voting->event->address, vote->from, vote->to, 0);
    return TRUE;
}

static guint one_vote(WpRule rule) {
    return 1U << rule * WP_VOTE_COUNT_BITS;
}

static guint votes_by(guint from_address, WpRule rule) {
    return from_address >> rule * WP_VOTE_COUNT_BITS & ((1U << WP_VOTE_COUNT_BITS) - 1);
}

/* Whether the event's voter has a vote for the link today, by any rule. */
static gboolean has_voted(const WpVoting *voting, const Vote *vote) {
    return wp_voters_get(voting->voters, voting->event->address ? vote->address_key : vote->visitor_key) != 0;
}

/* Without a limit, one address could wear a page's votes away by leaving it for every other page. */
static gboolean take_departure(const WpVoting *voting, const WpPage *page) {
    if (!voting->event->address || wp_map_counts_repeats(voting->map, page->facts.site))
        return TRUE;
    VoterOnPage record = voter_on_page(voting, page);
    if (record.departures == WP_VOTES_AN_ADDRESS)
        return FALSE;
    record.departures++;
    set_voter_on_page(voting, page, record);
    return TRUE;
}

static void count(const WpVoting *voting, const Vote *vote, WpRule rule, gboolean is_first,
                  gboolean evaporates) {
    WpLinks *links = &vote->from->links;
    const WpLearnSettings *settings = wp_settings_on(voting, vote->from);
    if (links->count >= voting->settings->most_links && !wp_links_find(links, vote->to->facts.id))
        wp_links_remove_weakest(links, &settings->bonuses, settings->min_visitors);
    if (evaporates)
        wp_links_evaporate(links, settings->half_life);
    WpLink *link = wp_map_link(voting->map, vote->from, vote->to->facts.id);
    link->strength[rule] += (float)links->scale;
    link->votes[rule]++;
    link->visitors += is_first || link->visitors == 0;
}

void wp_votes_cast(const WpVoting *voting, WpTrailView *view) {
    view->votes_worth = 1;
    Vote votes[WP_RULE_COUNT];
    for (WpRule rule = 0; rule < WP_RULE_COUNT; rule++) {
        if (!find_vote(voting, view, rule, &votes[rule])) {
            votes[rule].from = NULL;
            continue;
        }
        wp_voters_prefetch(voting->voters, votes[rule].visitor_key);
        wp_voters_prefetch(voting->voters, votes[rule].address_key);
        wp_voters_prefetch(voting->voters, page_key(voting, votes[rule].from));
    }
    for (WpRule rule = 0; rule < WP_RULE_COUNT; rule++) {
        const Vote vote = votes[rule];
        if (!vote.from)
            continue;
        guint8 bit = (guint8)(1U << rule);
        guint voted_by = wp_voters_get(voting->voters, vote.visitor_key);
        guint from_address = wp_voters_get(voting->voters, vote.address_key);
        if (voted_by & bit || votes_by(from_address, rule) >= WP_VOTES_AN_ADDRESS)
            continue;
        gboolean is_first = !voting->is_flood && !has_voted(voting, &vote);
        gboolean evaporates = rule == WP_RULE_FREQUENCY && take_departure(voting, vote.from);
        wp_voters_set(voting->voters, vote.visitor_key, voted_by | bit);
        if (voting->event->address)
            wp_voters_set(voting->voters, vote.address_key, from_address + one_vote(rule));
        if (!voting->map_has_it)
            count(voting, &vote, rule, is_first, evaporates);
        else /* only differences of this count matter, and they must be as they were the first time */
            vote.from->links.clicks += evaporates;
        view->voted |= bit;
        view->clicks_then[rule] = vote.from->links.clicks;
    }
}

/* NULL when the rule cast no vote for this view, or the link has since given way. */
static WpLink *link_voted_for(const WpVoting *voting, const WpTrailView *view, WpRule rule, Vote *vote) {
    if (voting->map_has_it || !(view->voted & 1U << rule) || !find_vote(voting, view, rule, vote))
        return NULL;
    wp_map_mark_unsaved(voting->map, vote->from);
    return wp_links_find(&vote->from->links, vote->to->facts.id);
}

float wp_credit_for_reading(gint64 milliseconds) {
    double share = CLAMP((double)milliseconds / FULL_READING_MS, 0, 1);
    return (float)(BOUNCE_CREDIT + (1 - BOUNCE_CREDIT) * share);
}

/* What evaporation has left of a vote after so many clicks. */
static double votes_left(const WpVoting *voting, const WpPage *from, guint32 clicks_since) {
    guint half_life = wp_settings_on(voting, from)->half_life;
    return half_life && clicks_since ? exp2(-(double)clicks_since / half_life) : 1;
}

/* Returns the change in the visitors who have arrived at the page. */
static int update_arrival_record(const WpVoting *voting, WpTrailView *view, const WpPage *page) {
    VoterOnPage record = voter_on_page(voting, page);
    if (view->is_arrival ? record.has_arrived || voting->is_flood : !view->is_first_arrival)
        return 0;
    record.has_arrived = view->is_first_arrival = view->is_arrival;
    set_voter_on_page(voting, page, record);
    return view->is_arrival ? 1 : -1;
}

/* A popular page is offered everywhere. If clicks on those offers made it more popular still, a few pages
 * would take over every panel. */
static void update_arrivals(const WpVoting *voting, WpTrailView *view) {
    gboolean is_arrival = view->voted & 1U << WP_RULE_FREQUENCY && !view->was_offered;
    if (is_arrival == view->is_arrival)
        return;
    view->is_arrival = is_arrival;
    WpPage *page = wp_map_resolve(voting->map, view->page);
    if (!page)
        return;
    gint64 visitors = (gint64)page->arrival_visitors + update_arrival_record(voting, view, page);
    if (voting->map_has_it || (!is_arrival && page->arrivals == 0))
        return;
    wp_map_set_arrivals(voting->map, page, is_arrival ? page->arrivals + 1 : page->arrivals - 1,
                        (guint32)MAX(visitors, 0));
    wp_map_mark_unsaved(voting->map, page);
}

void wp_votes_update(const WpVoting *voting, WpTrailView *view) {
    update_arrivals(voting, view);
    float change = view->credit * view->share - view->votes_worth;
    view->votes_worth = view->credit * view->share;
    for (WpRule rule = 0; rule < WP_RULE_COUNT && change != 0; rule++) {
        Vote vote;
        WpLink *link = link_voted_for(voting, view, rule, &vote);
        if (!link)
            continue;
        const WpLinks *links = &vote.from->links;
        double left = votes_left(voting, vote.from, links->clicks - view->clicks_then[rule]);
        link->strength[rule] = (float)MAX(0, link->strength[rule] + change * left * links->scale);
    }
}

void wp_votes_withdraw(const WpVoting *voting, WpTrailView *view) {
    view->credit = 0;
    wp_votes_update(voting, view);
    for (WpRule rule = 0; rule < WP_RULE_COUNT; rule++) {
        Vote vote;
        guint8 bit = (guint8)(1U << rule);
        if (!(view->voted & bit) || !find_vote(voting, view, rule, &vote))
            continue;
        wp_voters_set(voting->voters, vote.visitor_key,
                      wp_voters_get(voting->voters, vote.visitor_key) & ~bit);
        guint from_address = wp_voters_get(voting->voters, vote.address_key);
        if (votes_by(from_address, rule))
            wp_voters_set(voting->voters, vote.address_key, from_address - one_vote(rule));
        WpLink *link = link_voted_for(voting, view, rule, &vote);
        if (!link || link->votes[rule] == 0)
            continue;
        link->visitors -= !voting->is_flood && !has_voted(voting, &vote) && link->visitors > 1;
        if (--link->votes[rule] == 0)
            link->strength[rule] = 0;
        if (!(link->votes[WP_RULE_FREQUENCY] | link->votes[WP_RULE_TRANSITIVITY] |
              link->votes[WP_RULE_SYMMETRY]))
            wp_links_remove(&vote.from->links, link);
    }
    view->voted = 0;
    update_arrivals(voting, view);
}

/* Reaching a page counts 1 at two clicks' distance, and this much more for each further click that a link
 * would save. */
#define WORTH_A_CLICK 0.3F
#define END_BONUS 8.0F
/* A page is paired with this many of the latest in its visit; a bookmark with all that a trail holds. */
#define PAIRED_PAGES 12

static void add_to(float *weight, double amount) {
    *weight = (float)MAX(0, *weight + amount);
}

/* Only a gain may bring a page into a row. */
static WpCooccurrence *pair_for(const WpVoting *voting, const WpTrailView *view, WpPage *page,
                                const WpPage *other, gboolean gains) {
    wp_map_mark_unsaved(voting->map, page);
    if (!gains)
        return wp_cooccurrences_find(&page->links.cooccurrences, other->facts.id);
    WpCooccurrence *pair = wp_cooccurrences_ensure(&page->links.cooccurrences, other->facts.id,
                                                   wp_settings_on(voting, page)->min_visitors);
    wp_cooccurrence_note_voter(pair, wp_event_voter(voting->event), view->is_first_listing);
    return pair;
}

static void update_ahead(const WpVoting *voting, WpTrailView *view, const WpPage *page) {
    float worth = view->voted & 1U << WP_RULE_FREQUENCY
                      ? view->credit * view->share * (view->has_child ? 1 : 1 + END_BONUS)
                      : 0;
    gboolean is_first = view->ahead_worth == 0;
    float change = worth - view->ahead_worth;
    view->ahead_worth = worth;
    const WpPage *passed[WP_AHEAD_CLICKS + 1] = {page};
    const WpTrailView *earlier = wp_visitor_view(voting->visitor, view->parent);
    for (guint clicks = 1; change != 0 && earlier && clicks <= WP_AHEAD_CLICKS;
         clicks++, earlier = wp_visitor_view(voting->visitor, earlier->parent)) {
        WpPage *from = wp_map_resolve(voting->map, earlier->page);
        passed[clicks] = from;
        guint nearest = 0;
        while (passed[nearest] != from)
            nearest++;
        if (!from || clicks == 1 ||
            nearest < clicks) /* a page that the trail passes twice counts from the later time */
            continue;
        guint16 *clicks_then = &view->ahead_clicks_then[clicks - 2];
        if (is_first)
            *clicks_then = (guint16)from->links.clicks;
        double left = votes_left(voting, from, (guint16)(from->links.clicks - *clicks_then));
        WpCooccurrence *pair = voting->map_has_it ? NULL : pair_for(voting, view, from, page, is_first);
        if (pair)
            add_to(&pair->ahead,
                   change * (1 + WORTH_A_CLICK * (float)(clicks - 2)) * left * from->links.scale);
    }
}

static void pair(const WpVoting *voting, const WpTrailView *view, WpPage *from, const WpPage *to,
                 double amount, gboolean gains) {
    WpCooccurrence *pair = pair_for(voting, view, from, to, gains);
    if (pair)
        add_to(&pair->together, amount * from->links.scale);
}

static void update_together(const WpVoting *voting, WpTrailView *view, WpPage *page) {
    float worth = view->is_listed ? view->credit : 0;
    gboolean is_first = view->listed_worth == 0;
    float change = worth - view->listed_worth;
    view->listed_worth = worth;
    if (change == 0 || voting->map_has_it)
        return;
    add_to(&page->links.cooccurrences.presence, change * page->links.scale);
    wp_map_mark_unsaved(voting->map, page);
    guint room = voting->event->kind == WP_EVENT_LISTED ? WP_TRAIL_VIEWS : PAIRED_PAGES;
    for (const WpTrailView *other_view = wp_visitor_newest(voting->visitor); other_view && room > 0;
         other_view = wp_visitor_view(voting->visitor, other_view->number - 1)) {
        WpPage *other = other_view != view && other_view->visit == view->visit && other_view->listed_worth > 0
                            ? wp_map_resolve(voting->map, other_view->page)
                            : NULL;
        if (!other || other == page)
            continue;
        pair(voting, view, page, other, change * other_view->listed_worth, is_first);
        pair(voting, view, other, page, change * other_view->listed_worth, is_first);
        room--;
    }
}

void wp_cooccurrence_update(const WpVoting *voting, WpTrailView *view) {
    WpPage *page = wp_map_resolve(voting->map, view->page);
    if (!page)
        return;
    update_ahead(voting, view, page);
    update_together(voting, view, page);
}

void wp_cooccurrence_join(const WpVoting *voting, WpTrailView *view) {
    for (const WpTrailView *other_view = wp_visitor_newest(voting->visitor); other_view;
         other_view = wp_visitor_view(voting->visitor, other_view->number - 1))
        if (other_view->is_listed && other_view->visit == view->visit && other_view->page == view->page)
            return;
    const WpPage *page = wp_map_resolve(voting->map, view->page);
    if (!page)
        return;
    VoterOnPage record = voter_on_page(voting, page);
    view->is_listed = TRUE;
    view->is_first_listing = !record.has_listed && !voting->is_flood;
    record.has_listed = TRUE;
    set_voter_on_page(voting, page, record);
    if (voting->map->visits)
        wp_visits_add(voting->map->visits, view->visit, wp_event_short_voter(voting->event), view->page,
                      !view->is_first_listing && !wp_map_counts_repeats(voting->map, page->facts.site));
}
