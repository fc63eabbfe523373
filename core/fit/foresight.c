#include "core/fit/foresight.h"

#include <math.h>

#define BY_MATES 0.3
#define STANDARD_ERRORS 2

typedef struct {
    double mates;     /* summed over the trail */
    double earlier;   /* the same without the current page */
    double by_clicks; /* from the current page */
    gboolean is_noted, is_on_trail;
} Candidate;

typedef struct {
    const WpCorpus *corpus;
    const WpGroups *groups;
    Candidate *candidates; /* by page */
    GArray *noted;         /* the pages whose candidates are not blank */
    guint trail_pages;
    WpPageId current;
    WpMembership membership;
} Reader;

typedef struct {
    double steps, scores[WP_FORESEE_WAYS], top_five[WP_FORESEE_WAYS];
} Sums;

static Candidate *note(Reader *reader, guint page) {
    if (!reader->candidates[page].is_noted)
        g_array_append_val(reader->noted, page);
    reader->candidates[page].is_noted = TRUE;
    return &reader->candidates[page];
}

static void open_page(Reader *reader, WpPageId id) {
    wp_membership_follow(&reader->membership, reader->groups, reader->current, id);
    reader->current = id;
    for (guint i = 0; i < reader->noted->len; i++) {
        Candidate *candidate = &reader->candidates[g_array_index(reader->noted, guint, i)];
        candidate->earlier = candidate->mates;
        candidate->by_clicks = 0;
    }
    reader->trail_pages++;
    guint number = wp_corpus_number(reader->corpus, id);
    if (!number)
        return;
    const WpCorpusPage *page = &reader->corpus->pages[number];
    note(reader, number)->is_on_trail = TRUE;
    for (const WpMate *mate = page->mates; mate < page->mates + page->mate_count; mate++)
        note(reader, mate->page)->mates += mate->chance;
    for (guint i = 0; i < page->link_count; i++) {
        const WpCorpusLink *link = &reader->corpus->links[page->first_link + i];
        note(reader, link->to)->by_clicks = (double)link->clicks / page->clicks;
    }
}

static void rate(const Reader *reader, guint number, double ratings[WP_FORESEE_WAYS]) {
    const Candidate *candidate = &reader->candidates[number];
    const WpCorpusPage *page = &reader->corpus->pages[number];
    double shared = candidate->by_clicks;
    ratings[WP_FORESEE_SHARED] = ratings[WP_FORESEE_LIFT] = ratings[WP_FORESEE_GROUPS] = shared;
    ratings[WP_FORESEE_SUM] = shared + BY_MATES * candidate->mates / reader->trail_pages;
    if (shared == 0)
        return;
    if (reader->trail_pages > 1)
        ratings[WP_FORESEE_LIFT] *=
            sqrt((1 + candidate->earlier / (reader->trail_pages - 1) / page->share) / 2);
    ratings[WP_FORESEE_GROUPS] *=
        wp_membership_lift(&reader->membership, reader->groups, reader->current, page->id);
}

/* Of equals, the more visited page leads. */
static void score_step(const Reader *reader, guint next, Sums *sums) {
    double wanted[WP_FORESEE_WAYS];
    guint ahead[WP_FORESEE_WAYS] = {0};
    rate(reader, next, wanted);
    for (guint i = 0; i < reader->noted->len; i++) {
        guint page = g_array_index(reader->noted, guint, i);
        double ratings[WP_FORESEE_WAYS];
        if (reader->candidates[page].is_on_trail)
            continue;
        rate(reader, page, ratings);
        for (int way = 0; way < WP_FORESEE_WAYS; way++)
            ahead[way] += page < next ? ratings[way] >= wanted[way] : ratings[way] > wanted[way];
    }
    sums->steps++;
    for (int way = 0; way < WP_FORESEE_WAYS; way++) {
        sums->scores[way] += wanted[way] > 0 && ahead[way] < WP_LIST_LENGTH ? 1.0 / (ahead[way] + 1) : 0;
        sums->top_five[way] += wanted[way] > 0 && ahead[way] < 5;
    }
}

static Sums score_visit(Reader *reader, const GArray *path) {
    Sums sums = {0};
    reader->membership = wp_membership_begin(reader->groups);
    reader->current = reader->trail_pages = 0;
    for (guint step = 1; step < MIN(path->len, WP_CORPUS_PATH); step++) {
        open_page(reader, g_array_index(path, WpPageId, step - 1));
        guint next = wp_corpus_number(reader->corpus, g_array_index(path, WpPageId, step));
        if (!reader->candidates[next].is_on_trail)
            score_step(reader, next, &sums);
    }
    for (guint i = 0; i < reader->noted->len; i++)
        reader->candidates[g_array_index(reader->noted, guint, i)] = (Candidate){0};
    g_array_set_size(reader->noted, 0);
    return sums;
}

WpForesight wp_foresee(const WpCorpus *corpus, const WpGroups *groups, const GPtrArray *paths,
                       const WpWatch *watch) {
    g_autofree Candidate *candidates = g_new0(Candidate, corpus->page_count);
    g_autoptr(GArray) noted = g_array_new(FALSE, FALSE, sizeof(guint));
    Reader reader = {.corpus = corpus, .groups = groups, .candidates = candidates, .noted = noted};
    WpRatio scores[WP_FORESEE_WAYS] = {{0}};
    WpRatio top_five[WP_FORESEE_WAYS] = {{0}};
    WpRatio leads[WP_FORESEE_WAYS] = {{0}};
    for (guint i = 0; i < paths->len && wp_watch_tell(watch, i, paths->len); i++) {
        Sums sums = score_visit(&reader, paths->pdata[i]);
        for (int way = 0; way < WP_FORESEE_WAYS; way++) {
            wp_ratio_add(&scores[way], sums.scores[way], sums.steps);
            wp_ratio_add(&top_five[way], sums.top_five[way], sums.steps);
            wp_ratio_add(&leads[way], sums.scores[WP_FORESEE_GROUPS] - sums.scores[way], sums.steps);
        }
    }
    WpForesight foresight;
    for (int way = 0; way < WP_FORESEE_WAYS; way++) {
        foresight.scores[way] = wp_ratio_estimate(&scores[way]).value;
        foresight.top_five[way] = wp_ratio_estimate(&top_five[way]).value;
    }
    for (int way = 0; way < WP_FORESEE_GROUPS; way++)
        foresight.leads[way] = wp_ratio_estimate(&leads[way]);
    return foresight;
}

gboolean wp_groups_foresee_better(const WpForesight *foresight) {
    for (int way = 0; way < WP_FORESEE_GROUPS; way++)
        if (foresight->leads[way].value <= STANDARD_ERRORS * foresight->leads[way].margin / WP_Z_95)
            return FALSE;
    return TRUE;
}
