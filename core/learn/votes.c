#include "core/learn/votes.h"

#include <math.h>

#define BOUNCE_CREDIT 0.1
#define FULL_READING_MS 10000.0

typedef struct {
    WpPage *from, *to;
    guint64 visitor_key; /* its entry has a bit for each rule that this visitor has voted by */
    guint64 address_key; /* its entry counts this rule's votes from the address */
} Vote;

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
    guint64 day = (guint64)wp_day_of(poll->event->time) << 8;
    WpPageId from = vote->from->facts.id;
    WpPageId to = vote->to->facts.id;
    vote->visitor_key = wp_ballot_key(poll->event->visitor, from, to, day | WP_RULE_COUNT);
    vote->address_key = wp_ballot_key(poll->event->address, from, to, day | rule);
    return TRUE;
}

static void count(const WpPoll *poll, const Vote *vote, WpRule rule, gboolean is_first) {
    WpLinks *links = &vote->from->links;
    if (links->count >= poll->settings->most_links && !wp_links_find(links, vote->to->facts.id))
        wp_links_remove_weakest(links, &poll->settings->bonuses);
    if (rule == WP_RULE_FREQUENCY)
        wp_links_evaporate(links, poll->settings->half_life);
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
        wp_ballots_set(poll->ballots, vote.visitor_key, voted_by | bit);
        if (poll->event->address)
            wp_ballots_set(poll->ballots, vote.address_key, from_address + 1);
        if (!poll->map_has_it)
            count(poll, &vote, rule, voted_by == 0);
        else /* only differences of this count matter, and they must be as they were the first time */
            vote.from->links.clicks += rule == WP_RULE_FREQUENCY;
        step->voted |= bit;
        step->first_voted |= voted_by == 0 ? bit : 0;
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

double wp_votes_left(const WpPoll *poll, guint32 clicks_since) {
    guint half_life = poll->settings->half_life;
    return half_life && clicks_since ? exp2(-(double)clicks_since / half_life) : 1;
}

/* A popular page is offered everywhere. If clicks on those offers made it more popular still, a few pages
 * would take over every panel. */
static void update_arrivals(const WpPoll *poll, WpStep *step) {
    gboolean is_arrival = step->voted & 1U << WP_RULE_FREQUENCY && !step->was_offered;
    if (is_arrival == step->is_arrival)
        return;
    step->is_arrival = is_arrival;
    WpPage *page = poll->map_has_it ? NULL : wp_map_resolve(poll->map, step->page);
    if (!page || (!is_arrival && page->arrivals == 0))
        return;
    wp_map_set_arrivals(poll->map, page, is_arrival ? page->arrivals + 1 : page->arrivals - 1);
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
        double left = wp_votes_left(poll, links->clicks - step->clicks_then[rule]);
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
        link->visitors -= step->first_voted & bit && link->visitors > 1;
        if (--link->votes[rule] == 0)
            link->strength[rule] = 0;
        if (!(link->votes[WP_RULE_FREQUENCY] | link->votes[WP_RULE_TRANSITIVITY] |
              link->votes[WP_RULE_SYMMETRY]))
            wp_links_remove(&vote.from->links, link);
    }
    step->voted = 0;
    update_arrivals(poll, step);
}
