#include "store/following/held_out.h"

#include <math.h>

#include "core/map/survey.h"
#include "core/map/visibility.h"
#include "store/following/past.h"

/* A store with one site is taken to be about the same one, whatever it is called there. */
static WpMapSite *site_counterpart(const WpMap *map, const WpMap *crawled, const WpMapSite *site) {
    WpMapSite *found = wp_map_find_site(map, &(WpUrl){site->origin, site->home, NULL});
    return found || !wp_map_only_site(crawled) ? found : wp_map_only_site(map);
}

static WpPage *counterpart(const WpMap *map, const WpMap *crawled, const WpPage *page) {
    const WpMapSite *site = site_counterpart(map, crawled, wp_map_site(crawled, page->facts.site));
    return site ? g_hash_table_lookup(site->pages, page->facts.path) : NULL;
}

static void lend_written_links(WpMap *map, const WpMap *crawled) {
    for (WpPageId id = 1; id < crawled->pages->len; id++) {
        const WpPage *read = wp_map_page(crawled, id);
        WpPage *page = read ? counterpart(map, crawled, read) : NULL;
        if (!page || page->facts.written_count)
            continue;
        page->facts.written = g_renew(WpWrittenLink, page->facts.written, read->facts.written_count);
        for (guint i = 0; i < read->facts.written_count; i++) {
            const WpPage *target = wp_map_destination(crawled, read->facts.written[i].to);
            const WpPage *to = target ? counterpart(map, crawled, target) : NULL;
            if (to)
                page->facts.written[page->facts.written_count++] =
                    (WpWrittenLink){to->facts.id, read->facts.written[i].in_main};
        }
        wp_map_mark_written(map, page);
    }
    wp_survey_apply(wp_survey_make(map), map);
}

static WpStudiedPage renumber_kin(const WpMap *map, const WpMap *crawled, const WpStudiedPage *studied) {
    WpStudiedPage renumbered = *studied;
    renumbered.related_count = 0;
    for (guint i = 0; i < studied->related_count; i++) {
        const WpPage *read = wp_map_page(crawled, studied->related[i]);
        const WpPage *page = read ? counterpart(map, crawled, read) : NULL;
        if (!page)
            continue;
        renumbered.related[renumbered.related_count] = page->facts.id;
        renumbered.relations[renumbered.related_count++] = studied->relations[i];
    }
    return renumbered;
}

static void lend_related_pages(WpMap *map, const WpMap *crawled) {
    g_autofree const WpStudiedPage **lent = g_new0(const WpStudiedPage *, map->pages->len + 1);
    for (WpPageId id = 1; id < crawled->pages->len; id++) {
        const WpPage *read = wp_map_page(crawled, id);
        const WpPage *page = read ? counterpart(map, crawled, read) : NULL;
        if (page)
            lent[page->facts.id] = wp_studied_page(crawled, read, &WP_AUDIENCE_OWNER);
    }
    for (WpPageId id = 1; id < map->pages->len; id++) {
        WpMapSite *site = lent[id] ? wp_map_site(map, wp_map_page(map, id)->facts.site) : NULL;
        if (!site)
            continue;
        WpStudy **study = &site->studies[WP_VISIBILITY_PUBLIC];
        if (!*study) {
            *study = wp_study_new(g_hash_table_size(site->pages));
            (*study)->count = 0;
        }
        (*study)->ids[(*study)->count] = id;
        (*study)->pages[(*study)->count++] = renumber_kin(map, crawled, lent[id]);
    }
}

static void lend_weights(WpMap *map, const WpMap *crawled) {
    for (WpSiteId id = 1; id < crawled->sites->len; id++) {
        const WpMapSite *tuned = wp_map_site(crawled, id);
        WpMapSite *site = tuned ? site_counterpart(map, crawled, tuned) : NULL;
        if (site)
            site->fit.weights = tuned->fit.weights;
    }
}

gboolean wp_hold_out(WpHeldOut *held_out, WpStore *store, WpFollowPlan plan, double used_share,
                     const WpMap *crawled, GError **error) {
    g_autoptr(WpPast) past = wp_past_read(store, plan, WP_ALL_TIME(0), NULL, error);
    if (!past)
        return FALSE;
    guint earlier = (guint)(wp_past_count(past) * WP_LEARNING_SHARE);
    held_out->learned_visits = (guint)lround(earlier * used_share);
    held_out->paths = wp_past_paths(past, earlier, wp_past_count(past));
    WpMap *map = NULL;
    held_out->follower = wp_past_learn(past, held_out->learned_visits, &map, error);
    if (held_out->follower && crawled) {
        lend_written_links(map, crawled);
        lend_related_pages(map, crawled);
        lend_weights(map, crawled);
    }
    return held_out->follower != NULL;
}

void wp_held_out_clear(WpHeldOut *held_out) {
    g_clear_pointer(&held_out->follower, wp_follower_free);
    g_clear_pointer(&held_out->paths, g_ptr_array_unref);
}
