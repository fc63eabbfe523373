#include "core/learn/company.h"

#include <math.h>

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
static WpCompanion *companion_for(const WpPoll *poll, const WpStep *step, WpPage *page, const WpPage *other,
                                  gboolean gains) {
    wp_map_mark_unsaved(poll->map, page);
    if (!gains)
        return wp_companions_find(&page->links.companions, other->facts.id);
    WpCompanion *companion = wp_companions_ensure(&page->links.companions, other->facts.id,
                                                  wp_settings_on(poll, page)->min_visitors);
    wp_companion_note_voter(companion, wp_event_voter(poll->event), step->is_first_listing);
    return companion;
}

static void update_ahead(const WpPoll *poll, WpStep *step, const WpPage *page) {
    float worth = step->voted & 1U << WP_RULE_FREQUENCY
                      ? step->credit * step->share * (step->has_child ? 1 : 1 + END_BONUS)
                      : 0;
    gboolean is_first = step->ahead_worth == 0;
    float change = worth - step->ahead_worth;
    step->ahead_worth = worth;
    const WpPage *passed[WP_AHEAD_CLICKS + 1] = {page};
    const WpStep *earlier = wp_visitor_step(poll->visitor, step->parent);
    for (guint clicks = 1; change != 0 && earlier && clicks <= WP_AHEAD_CLICKS;
         clicks++, earlier = wp_visitor_step(poll->visitor, earlier->parent)) {
        WpPage *from = wp_map_resolve(poll->map, earlier->page);
        passed[clicks] = from;
        guint nearest = 0;
        while (passed[nearest] != from)
            nearest++;
        if (!from || clicks == 1 ||
            nearest < clicks) /* a page that the trail passes twice counts from the later time */
            continue;
        guint16 *clicks_then = &step->ahead_clicks_then[clicks - 2];
        if (is_first)
            *clicks_then = (guint16)from->links.clicks;
        double left = wp_votes_left(poll, from, (guint16)(from->links.clicks - *clicks_then));
        WpCompanion *companion = poll->map_has_it ? NULL : companion_for(poll, step, from, page, is_first);
        if (companion)
            add_to(&companion->ahead,
                   change * (1 + WORTH_A_CLICK * (float)(clicks - 2)) * left * from->links.scale);
    }
}

static void pair(const WpPoll *poll, const WpStep *step, WpPage *from, const WpPage *to, double amount,
                 gboolean gains) {
    WpCompanion *companion = companion_for(poll, step, from, to, gains);
    if (companion)
        add_to(&companion->together, amount * from->links.scale);
}

static void update_together(const WpPoll *poll, WpStep *step, WpPage *page) {
    float worth = step->is_listed ? step->credit : 0;
    gboolean is_first = step->listed_worth == 0;
    float change = worth - step->listed_worth;
    step->listed_worth = worth;
    if (change == 0 || poll->map_has_it)
        return;
    add_to(&page->links.companions.presence, change * page->links.scale);
    wp_map_mark_unsaved(poll->map, page);
    guint room = poll->event->kind == WP_EVENT_LISTED ? WP_TRAIL_STEPS : PAIRED_PAGES;
    for (const WpStep *mate = wp_visitor_newest(poll->visitor); mate && room > 0;
         mate = wp_visitor_step(poll->visitor, mate->number - 1)) {
        WpPage *other = mate != step && mate->visit == step->visit && mate->listed_worth > 0
                            ? wp_map_resolve(poll->map, mate->page)
                            : NULL;
        if (!other || other == page)
            continue;
        pair(poll, step, page, other, change * mate->listed_worth, is_first);
        pair(poll, step, other, page, change * mate->listed_worth, is_first);
        room--;
    }
}

void wp_company_update(const WpPoll *poll, WpStep *step) {
    WpPage *page = wp_map_resolve(poll->map, step->page);
    if (!page)
        return;
    update_ahead(poll, step, page);
    update_together(poll, step, page);
}

void wp_company_join(const WpPoll *poll, WpStep *step) {
    for (const WpStep *mate = wp_visitor_newest(poll->visitor); mate;
         mate = wp_visitor_step(poll->visitor, mate->number - 1))
        if (mate->is_listed && mate->visit == step->visit && mate->page == step->page)
            return;
    const WpPage *page = wp_map_resolve(poll->map, step->page);
    if (!page)
        return;
    WpPageBallot ballot = wp_page_ballot(poll, page);
    step->is_listed = TRUE;
    step->is_first_listing = !ballot.has_listed && !poll->is_flood;
    ballot.has_listed = TRUE;
    wp_page_ballot_set(poll, page, ballot);
    if (poll->map->visits)
        wp_visits_add(poll->map->visits, step->visit, wp_event_short_voter(poll->event), step->page,
                      !step->is_first_listing && !wp_map_counts_repeats(poll->map, page->facts.site));
}
