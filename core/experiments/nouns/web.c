#include "core/experiments/nouns/web.h"

#include <math.h>

#include "core/map/survey.h"

#define SITE 1
#define READING_MS 10000

struct WpNounWeb {
    WpMap *map;
    const WpAssociations *nouns;
    const WpNounHabits *habits;
    const WpNounSettings *settings;
    WpLearning *learning;
    GRand *chance;
    WpPage **pages;  /* by noun */
    guint *nouns_at; /* by page id */
    WpEvent view;    /* the latest */
    guint clicks_left;
};

char *wp_noun_path(guint noun) {
    return g_strdup_printf("/%u", noun + 1);
}

gboolean wp_noun_at(const WpAssociations *nouns, const char *path, guint *noun) {
    guint64 number;
    if (path[0] != '/' || path[1] == '0' ||
        !g_ascii_string_to_unsigned(path + 1, 10, 1, wp_associations_count(nouns), &number, NULL))
        return FALSE;
    *noun = (guint)number - 1;
    return TRUE;
}

WpMap *wp_noun_map_new(const WpAssociations *nouns) {
    static const WpOwnerRules no_rules = {0};
    WpMap *map = wp_map_new(&no_rules);
    wp_map_put_site(map, SITE, "http://nouns.invalid", "/", wp_robots_parse("", 0));
    wp_map_add_origin(map, SITE, "http://nouns.invalid", "/");
    for (guint noun = 0; noun < wp_associations_count(nouns); noun++)
        wp_map_put_page(map, &(WpPageFacts){.id = noun + 1,
                                            .site = SITE,
                                            .path = wp_noun_path(noun),
                                            .kind = WP_COPY_PAGE,
                                            .in_sitemap = TRUE});
    wp_survey_apply(wp_survey_make(map), map);
    return map;
}

/* These links have weight but no votes, and need no visitors to vouch for them. */
static void scatter_links(WpNounWeb *web, guint from) {
    guint others = wp_associations_count(web->nouns) - 1;
    guint wanted = MIN(web->habits->start_links, others);
    WpPage *page = web->pages[from];
    while (page->links.count < wanted) {
        guint other =
            wanted == others ? page->links.count : (guint)g_rand_int_range(web->chance, 0, (gint32)others);
        WpLink *link = wp_map_link(web->map, page, web->pages[other + (other >= from)]->facts.id);
        link->strength[WP_RULE_FREQUENCY] =
            (float)(web->habits->start_weight * (1 - g_rand_double(web->chance)));
        link->visitors = web->settings->rank.min_visitors;
    }
}

WpNounWeb *wp_noun_web_new(WpMap *map, const WpAssociations *nouns, const WpNounHabits *habits,
                           const WpNounSettings *settings, guint32 seed, guint run) {
    guint count = wp_associations_count(nouns);
    WpNounWeb *web = g_new(WpNounWeb, 1);
    *web = (WpNounWeb){.map = map,
                       .nouns = nouns,
                       .habits = habits,
                       .settings = settings,
                       .learning = wp_learning_new(map, &settings->learn),
                       .chance = g_rand_new_with_seed_array((const guint32[]){seed, run}, 2),
                       .pages = g_new(WpPage *, count),
                       .nouns_at = g_new0(guint, map->pages->len)};
    for (guint noun = 0; noun < count; noun++) {
        g_autofree char *path = wp_noun_path(noun);
        web->pages[noun] = g_hash_table_lookup(wp_map_only_site(map)->pages, path);
        web->nouns_at[web->pages[noun]->facts.id] = noun;
    }
    for (guint noun = 0; noun < count; noun++)
        scatter_links(web, noun);
    return web;
}

void wp_noun_web_free(WpNounWeb *web) {
    wp_learning_free(web->learning);
    g_rand_free(web->chance);
    g_free(web->pages);
    g_free(web->nouns_at);
    g_free(web);
}

static WpNounList suggest(const WpNounWeb *web, const WpRankTrail *reader) {
    WpLeaders ten;
    wp_suggest(&ten, web->map, &web->settings->rank, &WP_AUDIENCE_OWNER, reader);
    WpNounList list = {.count = ten.count};
    for (guint i = 0; i < ten.count; i++)
        list.nouns[i] = web->nouns_at[ten.items[i].page->facts.id];
    return list;
}

/* `place` is from 1, or 0 if untold. */
static void view(WpNounWeb *web, guint noun, WpPageId referrer, guint place) {
    web->view = (WpEvent){.id = web->view.id + 1,
                          .time = web->view.time + READING_MS,
                          .visitor = web->view.visitor,
                          .kind = WP_EVENT_VIEW,
                          .page = web->pages[noun]->facts.id,
                          .referrer = referrer,
                          .value = WP_VIEW_SERVED | place << WP_VIEW_PLACE_SHIFT};
    wp_learning_apply(web->learning, &web->view, FALSE);
}

static void begin_walk(WpNounWeb *web) {
    web->view.visitor = (guint64)g_rand_int(web->chance) << 32;
    web->view.visitor |= g_rand_int(web->chance) | 1U;
    web->clicks_left = web->habits->walk;
    view(web, (guint)g_rand_int_range(web->chance, 0, (gint32)wp_associations_count(web->nouns)), 0, 0);
}

static WpNounList list_for_reader(const WpNounWeb *web) {
    const WpVisitor *visitor = wp_trails_find(wp_learning_trails(web->learning), web->view.visitor);
    const WpPage *page = wp_map_page(web->map, web->view.page);
    WpPageId trail[WP_TRAIL_LENGTH];
    guint length = wp_visitor_trail(visitor, web->map, page, trail, WP_TRAIL_LENGTH);
    return suggest(web, &(WpRankTrail){trail, length, web->view.visitor / 2 + page->facts.id});
}

/* The place of the link that the reader picks, from 1; 0 if there is none but the way back. */
static guint pick(WpNounWeb *web, const WpNounList *list) {
    double appeals[WP_LIST_LENGTH];
    double highest = 0;
    for (guint i = 0; i < list->count; i++) {
        double strength = wp_associations_strength(web->nouns, web->nouns_at[web->view.page], list->nouns[i]);
        gboolean leads_back = web->pages[list->nouns[i]]->facts.id == web->view.referrer;
        appeals[i] = leads_back ? 0 : strength + web->habits->curiosity;
        highest = MAX(highest, appeals[i]);
    }
    double total = 0;
    for (guint i = 0; i < list->count; i++) { /* as shares of the highest, so that no power overflows */
        appeals[i] = appeals[i] > 0 ? pow(appeals[i] / highest, web->habits->choosiness) : 0;
        total += appeals[i];
    }
    double left = g_rand_double(web->chance) * total;
    guint place = 0;
    for (guint i = 0; i < list->count && left >= 0; i++) {
        place = appeals[i] > 0 ? i + 1 : place;
        left -= appeals[i];
    }
    return place;
}

/* This ends, because every page has a link, and a new reader has no way back to avoid. */
void wp_noun_web_click(WpNounWeb *web) {
    for (;; web->clicks_left = 0) {
        if (web->clicks_left == 0)
            begin_walk(web);
        WpNounList list = list_for_reader(web);
        guint place = pick(web, &list);
        if (place == 0)
            continue;
        view(web, list.nouns[place - 1], web->view.page, web->settings->tells_place ? place : 0);
        web->clicks_left--;
        return;
    }
}

WpNounList wp_noun_web_links(const WpNounWeb *web, guint noun, guint64 turn) {
    return suggest(web, &(WpRankTrail){&web->pages[noun]->facts.id, 1, turn});
}

double wp_noun_web_quality(const WpNounWeb *web, gboolean as_shown) {
    double listed = 0;
    double ideal = 0;
    for (guint noun = 0; noun < wp_associations_count(web->nouns); noun++) {
        /* Each page at another turn, so that all turns count alike. */
        WpNounList list = wp_noun_web_links(web, noun, as_shown ? web->view.visitor / 2 + noun + 1 : 0);
        for (guint i = 0; i < list.count; i++)
            listed += wp_associations_strength(web->nouns, noun, list.nouns[i]);
        const GArray *best = wp_associations_of(web->nouns, noun);
        for (guint i = 0; i < MIN(best->len, WP_LIST_LENGTH); i++)
            ideal += g_array_index(best, WpAssociate, i).strength;
    }
    return ideal > 0 ? listed / ideal : 0;
}

WpNounList wp_noun_web_search(const WpNounWeb *web, WpSearchMethod method, const guint *clues, guint count) {
    WpQuestion question = {.method = method, .clue_count = count};
    for (guint i = 0; i < count; i++)
        question.clues[i] = web->pages[clues[i]]->facts.id;
    guint touched;
    g_autoptr(GArray) found =
        wp_activate(web->map, &web->settings->rank, &WP_AUDIENCE_OWNER, &question, &touched);
    WpNounList list = {.count = MIN(found->len, WP_LIST_LENGTH)};
    for (guint i = 0; i < list.count; i++)
        list.nouns[i] = web->nouns_at[g_array_index(found, WpFound, i).page->facts.id];
    return list;
}
