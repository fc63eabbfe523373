#include "core/study/meaning.h"

#include <math.h>

#include "core/rank/leaders.h"
#include "core/study/authority.h"

#define FOLDED_MATCHES 8
#define FEWEST_WORDS_A_LINK 3
#define LEAST_COSINE 0.6
/* Matches that disagree, or that the space tells little of, make a short query, and that finds less. */
#define SHORTEST_QUERY 0.7

static const WpStudy *study_for(const WpMap *map, const WpPage *page, const WpAudience *audience) {
    const WpMapSite *site = map->sites->pdata[page->facts.site];
    WpStudy *const *studies = site->studies;
    return audience->clearance >= WP_VISIBILITY_MEMBERS && !wp_is_other_site(audience, site->id) &&
                   studies[WP_VISIBILITY_MEMBERS]
               ? studies[WP_VISIBILITY_MEMBERS]
               : studies[WP_VISIBILITY_PUBLIC];
}

const WpStudiedPage *wp_studied_page(const WpMap *map, const WpPage *page, const WpAudience *audience) {
    const WpStudy *study = study_for(map, page, audience);
    int index = wp_study_find(study, page->facts.id);
    return index < 0 ? NULL : &study->pages[index];
}

double wp_authority_of(const WpMap *map, const WpPage *page, const WpAudience *audience) {
    const WpStudiedPage *studied = wp_studied_page(map, page, audience);
    return studied ? studied->pagerank : 1;
}

double wp_hubness_of(const WpMap *map, const WpPage *page, const WpAudience *audience) {
    const WpStudiedPage *studied = wp_studied_page(map, page, audience);
    return studied ? wp_hubness(studied->hub, studied->authority) : wp_hubness(1, 1);
}

static WpMeaning fold_in(const WpStudy *study, const WpLeaders *best) {
    double sums[WP_DIMENSIONS] = {0};
    double weights = 0;
    for (const WpRanked *match = best->items; match < best->items + best->count; match++) {
        int index = wp_study_find(study, match->page->facts.id);
        if (index < 0)
            continue;
        weights += match->score;
        for (int i = 0; i < WP_DIMENSIONS; i++)
            sums[i] += match->score * study->meanings[index].along[i];
    }
    double squares = 0;
    for (int i = 0; i < WP_DIMENSIONS; i++)
        squares += sums[i] * sums[i];
    double length = MAX(sqrt(squares), SHORTEST_QUERY * WP_UNIT_LENGTH * weights);
    WpMeaning query = {0};
    for (int i = 0; length > 0 && i < WP_DIMENSIONS; i++)
        query.along[i] = (gint8)lround(sums[i] / length * WP_UNIT_LENGTH);
    return query;
}

/* Keeps the array's items from `first` on in order, and no more than `most` of them. */
static void insert_found(GArray *near, guint first, guint most, WpFound found) {
    guint place = near->len;
    while (place > first && g_array_index(near, WpFound, place - 1).score < found.score)
        place--;
    g_array_insert_val(near, place, found);
    g_array_set_size(near, first + MIN(near->len - first, most));
}

static guint count_main_links(const WpPage *page) {
    guint count = 0;
    for (guint i = 0; i < page->facts.written_count; i++)
        count += page->facts.written[i].in_main;
    return count;
}

void wp_find_near_in_meaning(const WpMap *map, const WpAudience *audience, const WpFound *matches,
                             guint count, guint most, GArray *near) {
    WpLeaders best;
    wp_leaders_begin(&best, FOLDED_MATCHES);
    for (const WpFound *match = matches; count && match < matches + count; match++)
        if (match->score > 0 && wp_leaders_would_take(&best, match->score) &&
            wp_may_show(match->page, audience))
            wp_leaders_offer(&best, (WpRanked){.page = match->page, .score = match->score});
    const WpStudy *study = best.count && most ? study_for(map, best.items[0].page, audience) : NULL;
    if (!study)
        return;
    g_autofree guint8 *is_match = g_new0(guint8, map->pages->len);
    for (guint i = 0; i < count; i++)
        is_match[matches[i].page->facts.id] = TRUE;

    WpMeaning query = fold_in(study, &best);
    guint first = near->len;
    double bar = LEAST_COSINE;
    for (guint i = 0; i < study->count; i++) {
        double cosine = wp_meanings_cosine(&query, &study->meanings[i]);
        WpPageId id = study->ids[i];
        if (cosine <= bar || !wp_may_show_id(map, id, audience) || is_match[id])
            continue;
        /* A list of links has the words of whatever it lists. */
        if (wp_map_page(map, id)->facts.words < FEWEST_WORDS_A_LINK * count_main_links(wp_map_page(map, id)))
            continue;
        insert_found(near, first, most, (WpFound){wp_map_page(map, id), cosine, WP_FOUND_BY_MEANING, NULL});
        if (near->len - first == most)
            bar = g_array_index(near, WpFound, near->len - 1).score;
    }
}
