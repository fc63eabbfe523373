#include "lab/noun_web.h"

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
    GRand *random;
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
            wanted == others ? page->links.count : (guint)g_rand_int_range(web->random, 0, (gint32)others);
        WpLink *link = wp_map_link(web->map, page, web->pages[other + (other >= from)]->facts.id);
        link->strength[WP_RULE_FREQUENCY] =
            (float)(web->habits->start_weight * (1 - g_rand_double(web->random)));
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
                       .random = g_rand_new_with_seed_array((const guint32[]){seed, run}, 2),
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
    g_rand_free(web->random);
    g_free(web->pages);
    g_free(web->nouns_at);
    g_free(web);
}

static WpNounList suggest(const WpNounWeb *web, const WpRankTrail *reader) {
    WpTop ten;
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
    web->view.visitor = (guint64)g_rand_int(web->random) << 32;
    web->view.visitor |= g_rand_int(web->random) | 1U;
    web->clicks_left = web->habits->walk;
    view(web, (guint)g_rand_int_range(web->random, 0, (gint32)wp_associations_count(web->nouns)), 0, 0);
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
    double appeals[WP_LIST_LENGTH] = {0};
    double highest = 0;
    for (guint i = 0; i < list->count; i++) {
        double strength = wp_associations_strength(web->nouns, web->nouns_at[web->view.page], list->nouns[i]);
        gboolean leads_back = web->pages[list->nouns[i]]->facts.id == web->view.referrer;
        appeals[i] = leads_back ? 0 : strength + web->habits->curiosity;
        highest = MAX(highest, appeals[i]);
    }
    for (guint i = 0; i < list->count; i++) /* as shares of the highest, so that no power overflows */
        appeals[i] = appeals[i] > 0 ? pow(appeals[i] / highest, web->habits->choosiness) : 0;
    guint chosen = wp_pick_weighted(web->random, appeals, list->count);
    return appeals[chosen] > 0 ? chosen + 1 : 0;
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

/* What the search finds from up to WP_QUERY_CLUES nouns as clue pages. */
static WpNounList search_from(const WpNounWeb *web, WpSearchMethod method, const guint *clues, guint count) {
    WpActivationQuery question = {.method = method, .clue_count = count};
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

#define CLICKS_A_REPORT 1000
/* A search costs as much as a hundred clicks, so a run asks for so many nouns at most. */
#define NOUNS_ASKED 50

WpNounSettings wp_noun_arm_settings(WpNounArm arm, const WpLearnSettings *learn, const WpRankSettings *rank) {
    WpNounSettings settings = {*learn, *rank,
                               .tells_place = arm == WP_NOUNS_DISCOUNT || arm >= WP_NOUNS_CARE};
    settings.rank.method = arm == WP_NOUNS_BLEND ? WP_RANK_BLEND : WP_RANK_RULES;
    settings.rank.rotates &= arm >= WP_NOUNS_ROTATION;
    if (arm <= WP_NOUNS_SYMMETRY) {
        settings.learn.half_life = 0;
        settings.learn.dwell = FALSE;
        settings.learn.min_visitors = settings.rank.min_visitors = 1;
    }
    if (arm < WP_NOUNS_SYMMETRY)
        settings.learn.bonuses.of[WP_RULE_SYMMETRY] = 0;
    if (arm < WP_NOUNS_TRANSITIVITY)
        settings.learn.bonuses.of[WP_RULE_TRANSITIVITY] = 0;
    settings.rank.bonuses = settings.learn.bonuses;
    return settings;
}

static void add_recall(const WpNounPlan *plan, const WpNounWeb *web, guint run, WpNounRecall *mean) {
    guint count = wp_associations_count(plan->nouns);
    guint stride = (count + NOUNS_ASKED - 1) / NOUNS_ASKED;
    guint asked = 0;
    WpNounRecall sum = {0};
    for (guint noun = run % stride; noun < count; noun += stride) {
        const GArray *best = wp_associations_of(plan->nouns, noun);
        if (best->len < 2)
            continue;
        const guint clues[] = {g_array_index(best, WpAssociate, 0).to,
                               g_array_index(best, WpAssociate, 1).to};
        WpNounList found = search_from(web, plan->search, clues, G_N_ELEMENTS(clues));
        asked++;
        sum.first += found.count > 0 && found.nouns[0] == noun;
        for (guint i = 0; i < found.count; i++)
            sum.in_ten += found.nouns[i] == noun;
    }
    mean->first += asked ? sum.first / asked / plan->runs : NAN;
    mean->in_ten += asked ? sum.in_ten / asked / plan->runs : NAN;
}

static void measure(const WpNounPlan *plan, const WpNounWeb *web, guint run, WpNounStage *stage) {
    wp_sample_add(&stage->quality, wp_noun_web_quality(web, FALSE));
    wp_sample_add(&stage->as_shown, wp_noun_web_quality(web, TRUE));
    if (run == 0)
        stage->ten = wp_noun_web_links(web, plan->word, 0);
}

WpNounOutcome wp_noun_arm_run(const WpNounPlan *plan, const WpNounSettings *settings, const WpWatch *watch) {
    WpNounOutcome outcome = {.stages = g_new0(WpNounStage, plan->stages->len),
                             .found = g_new0(WpNounList, (gsize)plan->clues->len * plan->runs)};
    guint64 clicks_a_run = g_array_index(plan->stages, guint, plan->stages->len - 1);
    for (guint run = 0; run < plan->runs; run++) {
        g_autoptr(WpMap) map = wp_noun_map_new(plan->nouns);
        g_autoptr(WpNounWeb) web =
            wp_noun_web_new(map, plan->nouns, &plan->habits, settings, plan->seed, run);
        for (guint stage = 0, clicks = 0; stage < plan->stages->len; stage++) {
            for (; clicks < g_array_index(plan->stages, guint, stage); clicks++) {
                if (clicks % CLICKS_A_REPORT == 0 &&
                    !wp_watch_tell(watch, run * clicks_a_run + clicks, plan->runs * clicks_a_run))
                    return outcome;
                wp_noun_web_click(web);
            }
            measure(plan, web, run, &outcome.stages[stage]);
        }
        add_recall(plan, web, run, &outcome.recall);
        for (guint i = 0; i < plan->clues->len; i++) {
            const WpNounClues *clues = &g_array_index(plan->clues, WpNounClues, i);
            outcome.found[i * plan->runs + run] = search_from(web, plan->search, clues->nouns, clues->count);
        }
    }
    return outcome;
}

void wp_noun_outcome_clear(WpNounOutcome *outcome) {
    g_free(outcome->stages);
    g_free(outcome->found);
}
