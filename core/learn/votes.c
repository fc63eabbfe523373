#include "core/learn/votes.h"

#include <math.h>

#define BOUNCE_CREDIT 0.1
#define FULL_READING_MS 10000.0

typedef struct {
    WpPage *from, *to;
    guint64 visitor_key; /* its entry has a bit for each rule that this visitor has voted by */
    guint64 address_key; /* its entry counts this rule's votes from the address */
} Vote;

typedef union {
    WpPageBallot ballot;
    guint8 byte;
} PackedBallot;

static guint64 todays_key(const WpPoll *poll, guint64 voter, const WpPage *from, const WpPage *to,
                          guint kind) {
    return wp_ballot_key(voter, from->facts.id, to->facts.id,
                         (guint64)wp_day_of(poll->event->time) << 8 | kind);
}

/* No vote is for a link from a page to itself, so that key is free. */
static guint64 page_key(const WpPoll *poll, const WpPage *page) {
    return todays_key(poll, wp_event_voter(poll->event), page, page, 0);
}

WpPageBallot wp_page_ballot(const WpPoll *poll, const WpPage *page) {
    return (PackedBallot){.byte = wp_ballots_get(poll->ballots, page_key(poll, page))}.ballot;
}

void wp_page_ballot_set(const WpPoll *poll, const WpPage *page, WpPageBallot ballot) {
    wp_ballots_set(poll->ballots, page_key(poll, page), (PackedBallot){ballot}.byte);
}

static gboolean find_vote(const WpPoll *poll, const WpStep *step, WpRule rule, Vote *vote) {
    const WpPageId ends[WP_RULE_COUNT][2] = {
        [WP_RULE_FREQUENCY] = {step->from, step->page},
        [WP_RULE_TRANSITIVITY] = {step->before, step->page},
        [WP_RULE_SYMMETRY] = {step->page, step->from},
    };
    vote->from = wp_map_resolve(poll->map, ends[rule][0]);
    vote->to = wp_map_resolve(poll->map, ends[rule][1]);
    if (!vote->from || !vote->to || vote->from == vote->to)
        return FALSE;
    vote->visitor_key = todays_key(poll, poll->event->visitor, vote->from, vote->to, WP_RULE_COUNT);
    vote->address_key = todays_key(poll, poll->event->address, vote->from, vote->to, rule);
    return TRUE;
}

/* Whether the event's voter has a vote for the link today, by any rule. */
static gboolean has_voted(const WpPoll *poll, const Vote *vote) {
    if (!poll->event->address)
        return wp_ballots_get(poll->ballots, vote->visitor_key) != 0;
    for (WpRule rule = 0; rule < WP_RULE_COUNT; rule++)
        if (wp_ballots_get(poll->ballots, todays_key(poll, poll->event->address, vote->from, vote->to, rule)))
            return TRUE;
    return FALSE;
}

/* Without a limit, one address could wear a page's votes away by leaving it for every other page. */
static gboolean take_departure(const WpPoll *poll, const WpPage *page) {
    if (!poll->event->address || wp_map_counts_repeats(poll->map, page->facts.site))
        return TRUE;
    WpPageBallot ballot = wp_page_ballot(poll, page);
    if (ballot.departures == WP_VOTES_AN_ADDRESS)
        return FALSE;
    ballot.departures++;
    wp_page_ballot_set(poll, page, ballot);
    return TRUE;
}

static void count(const WpPoll *poll, const Vote *vote, WpRule rule, gboolean is_first, gboolean evaporates) {
    WpLinks *links = &vote->from->links;
    const WpLearnSettings *settings = wp_settings_on(poll, vote->from);
    if (links->count >= poll->settings->most_links && !wp_links_find(links, vote->to->facts.id))
        wp_links_remove_weakest(links, &settings->bonuses, settings->min_visitors);
    if (evaporates)
        wp_links_evaporate(links, settings->half_life);
    WpLink *link = wp_map_link(poll->map, vote->from, vote->to->facts.id);
    link->strength[rule] += (float)links->scale;
    link->votes[rule]++;
    link->visitors += is_first || link->visitors == 0;
}

void wp_votes_cast(const WpPoll *poll, WpStep *step) {
    step->votes_worth = 1;
    for (WpRule rule = 0; rule < WP_RULE_COUNT; rule++) {
        Vote vote;
        if (!find_vote(poll, step, rule, &vote))
            continue;
        guint8 bit = (guint8)(1U << rule);
        guint8 voted_by = wp_ballots_get(poll->ballots, vote.visitor_key);
        guint8 from_address = wp_ballots_get(poll->ballots, vote.address_key);
        if (voted_by & bit || from_address >= WP_VOTES_AN_ADDRESS)
            continue;
        gboolean is_first = !poll->is_flood && !has_voted(poll, &vote);
        gboolean evaporates = rule == WP_RULE_FREQUENCY && take_departure(poll, vote.from);
        wp_ballots_set(poll->ballots, vote.visitor_key, voted_by | bit);
        if (poll->event->address)
            wp_ballots_set(poll->ballots, vote.address_key, from_address + 1);
        if (!poll->map_has_it)
            count(poll, &vote, rule, is_first, evaporates);
        else /* only differences of this count matter, and they must be as they were the first time */
            vote.from->links.clicks += evaporates;
        step->voted |= bit;
        step->clicks_then[rule] = vote.from->links.clicks;
    }
}

/* NULL when the rule cast no vote for this step, or the link has since given way. */
static WpLink *link_voted_for(const WpPoll *poll, const WpStep *step, WpRule rule, Vote *vote) {
    if (poll->map_has_it || !(step->voted & 1U << rule) || !find_vote(poll, step, rule, vote))
        return NULL;
    wp_map_mark_unsaved(poll->map, vote->from);
    return wp_links_find(&vote->from->links, vote->to->facts.id);
}

float wp_credit_for_reading(gint64 milliseconds) {
    double share = CLAMP((double)milliseconds / FULL_READING_MS, 0, 1);
    return (float)(BOUNCE_CREDIT + (1 - BOUNCE_CREDIT) * share);
}

double wp_votes_left(const WpPoll *poll, const WpPage *from, guint32 clicks_since) {
    guint half_life = wp_settings_on(poll, from)->half_life;
    return half_life && clicks_since ? exp2(-(double)clicks_since / half_life) : 1;
}

/* Returns the change in the visitors who have arrived at the page. */
static int update_arrival_ballot(const WpPoll *poll, WpStep *step, const WpPage *page) {
    WpPageBallot ballot = wp_page_ballot(poll, page);
    if (step->is_arrival ? ballot.has_arrived || poll->is_flood : !step->is_first_arrival)
        return 0;
    ballot.has_arrived = step->is_first_arrival = step->is_arrival;
    wp_page_ballot_set(poll, page, ballot);
    return step->is_arrival ? 1 : -1;
}

/* A popular page is offered everywhere. If clicks on those offers made it more popular still, a few pages
 * would take over every panel. */
static void update_arrivals(const WpPoll *poll, WpStep *step) {
    gboolean is_arrival = step->voted & 1U << WP_RULE_FREQUENCY && !step->was_offered;
    if (is_arrival == step->is_arrival)
        return;
    step->is_arrival = is_arrival;
    WpPage *page = wp_map_resolve(poll->map, step->page);
    if (!page)
        return;
    gint64 visitors = (gint64)page->arrival_visitors + update_arrival_ballot(poll, step, page);
    if (poll->map_has_it || (!is_arrival && page->arrivals == 0))
        return;
    wp_map_set_arrivals(poll->map, page, is_arrival ? page->arrivals + 1 : page->arrivals - 1,
                        (guint32)MAX(visitors, 0));
    wp_map_mark_unsaved(poll->map, page);
}

void wp_votes_update(const WpPoll *poll, WpStep *step) {
    update_arrivals(poll, step);
    float change = step->credit * step->share - step->votes_worth;
    step->votes_worth = step->credit * step->share;
    for (WpRule rule = 0; rule < WP_RULE_COUNT && change != 0; rule++) {
        Vote vote;
        WpLink *link = link_voted_for(poll, step, rule, &vote);
        if (!link)
            continue;
        const WpLinks *links = &vote.from->links;
        double left = wp_votes_left(poll, vote.from, links->clicks - step->clicks_then[rule]);
        link->strength[rule] = (float)MAX(0, link->strength[rule] + change * left * links->scale);
    }
}

void wp_votes_withdraw(const WpPoll *poll, WpStep *step) {
    step->credit = 0;
    wp_votes_update(poll, step);
    for (WpRule rule = 0; rule < WP_RULE_COUNT; rule++) {
        Vote vote;
        guint8 bit = (guint8)(1U << rule);
        if (!(step->voted & bit) || !find_vote(poll, step, rule, &vote))
            continue;
        wp_ballots_set(poll->ballots, vote.visitor_key,
                       wp_ballots_get(poll->ballots, vote.visitor_key) & ~bit);
        guint8 from_address = wp_ballots_get(poll->ballots, vote.address_key);
        if (from_address)
            wp_ballots_set(poll->ballots, vote.address_key, from_address - 1);
        WpLink *link = link_voted_for(poll, step, rule, &vote);
        if (!link || link->votes[rule] == 0)
            continue;
        link->visitors -= !poll->is_flood && !has_voted(poll, &vote) && link->visitors > 1;
        if (--link->votes[rule] == 0)
            link->strength[rule] = 0;
        if (!(link->votes[WP_RULE_FREQUENCY] | link->votes[WP_RULE_TRANSITIVITY] |
              link->votes[WP_RULE_SYMMETRY]))
            wp_links_remove(&vote.from->links, link);
    }
    step->voted = 0;
    update_arrivals(poll, step);
}
