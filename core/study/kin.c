/* Candidates come from short walks along links and shared words. Those that look best get their text compared
 * in full. docs/learning.md has the formula, and docs/evaluation.md how its weights were chosen. */
#include "core/study/kin.h"

#include <math.h>

#include "core/study/authority.h"

#define STEPS_A_WALK 3000
#define LONGEST_LIST 200 /* a longer one says next to nothing about its members */
#define KEY_TERMS 40
#define PAGES_A_TERM 64
#define FINALISTS 64
#define FEWEST_FOR_FURNITURE 4

#define SOME_LIKENESS 0.03F
#define CLEAR_LIKENESS 0.12F
#define INDEX_HUBNESS 0.7
/* A page with this many links, and fewer words to each, is a mere list. */
#define LINKS_OF_A_LIST 5
#define WORDS_A_LINK 15

static const float BY_BOND[WP_BOND_COUNT] = {
    [WP_BOND_SIMILAR_TEXT] = 4,  [WP_BOND_LINKS_BACK] = 2.5F, [WP_BOND_LISTED_TOGETHER] = 3,
    [WP_BOND_SAME_LINKS] = 2.5F, [WP_BOND_TWO_STEPS] = 3.5F,
};
#define BY_MEANING 3.0F
#define BY_PAGERANK 0.1F
#define BY_CITERS 0.5F
#define BY_HUBNESS (-1.3F)
#define BY_BEING_A_LIST (-1.5F)
/* At first sight, shared key terms stand in for the rest of the text and for meaning. */
#define BY_KEY_TERMS 5.0F

typedef struct {
    float bonds[WP_BOND_COUNT];
    gboolean is_met;
} Candidate;

typedef struct {
    const WpCircle *circle;
    const WpSparse *terms;
    const WpMeaning *meanings;
    const WpStudiedPage *pages;
    WpSparse *links;   /* in the main content; each page's share a weight of 1 */
    WpSparse *citers;  /* the same backwards, shortest lists first */
    WpSparse *holders; /* of each term, the pages in which it weighs most */
    guint *citer_counts;
    gboolean has_full_menus; /* they list most of the site, so being in them says nothing of a page */
    float *standings;        /* the part of a page's score that is the same from everywhere */

    guint page; /* the one in hand, which the rest is about */
    Candidate *candidates;
    GArray *met;
    float *term_weights;
} Finder;

/* A link in most pages' text is part of the template. */
static gboolean is_furniture(const Finder *finder, guint page) {
    guint citers = finder->citer_counts[page];
    return citers >= FEWEST_FOR_FURNITURE && citers * 4 >= finder->circle->count * 3;
}

static void weigh_links(Finder *finder) {
    const WpSparse *written = finder->circle->written;
    for (guint i = 0; i < written->cells->len; i++)
        finder->citer_counts[g_array_index(written->cells, WpCell, i).column]++;
    finder->links = wp_sparse_new(written->rows);
    for (guint page = 0; page < written->rows; page++) {
        WpRow row = wp_sparse_row(written, page);
        for (guint i = 0; i < row.count; i++)
            if (!is_furniture(finder, row.cells[i].column))
                wp_sparse_add(finder->links, row.cells[i].column, 1 / (float)row.count);
        wp_sparse_end_row(finder->links);
        const WpStudiedPage *ranks = &finder->pages[page];
        gboolean is_list =
            row.count >= LINKS_OF_A_LIST && finder->circle->pages[page].words < row.count * WORDS_A_LINK;
        finder->standings[page] = BY_BEING_A_LIST * (float)is_list + BY_PAGERANK * logf(ranks->pagerank) +
                                  BY_CITERS * logf(1 + (float)finder->citer_counts[page]) +
                                  BY_HUBNESS * (float)wp_hubness(ranks->hub, ranks->authority);
    }
    finder->citers = wp_sparse_transpose(finder->links, LONGEST_LIST + 1);
}

static void meet(Finder *finder, guint page, WpBond bond, float strength) {
    Candidate *candidate = &finder->candidates[page];
    if (!candidate->is_met)
        g_array_append_val(finder->met, page);
    candidate->is_met = TRUE;
    candidate->bonds[bond] += strength;
}

/* The chance of each page at the end of a random step in `first` and another in `second`. */
static void walk(Finder *finder, const WpSparse *first, const WpSparse *second, WpBond bond) {
    WpRow starts = wp_sparse_row(first, finder->page);
    for (guint i = 0, steps = 0; i < starts.count && steps < STEPS_A_WALK; i++) {
        WpRow ends = wp_sparse_row(second, starts.cells[i].column);
        if (ends.count > LONGEST_LIST)
            continue;
        for (guint j = 0; j < ends.count; j++)
            meet(finder, ends.cells[j].column, bond, 1 / (float)(starts.count * ends.count));
        steps += ends.count;
    }
}

static void gather(Finder *finder) {
    WpRow links = wp_sparse_row(finder->links, finder->page);
    for (guint i = 0; i < links.count; i++)
        meet(finder, links.cells[i].column, WP_BOND_LINKED, 1);
    WpRow citers = wp_sparse_row(finder->citers, finder->page);
    for (guint i = 0; i < citers.count; i++)
        meet(finder, citers.cells[i].column, WP_BOND_LINKS_BACK, sqrtf(citers.cells[i].value));
    walk(finder, finder->citers, finder->links, WP_BOND_LISTED_TOGETHER);
    walk(finder, finder->links, finder->citers, WP_BOND_SAME_LINKS);
    walk(finder, finder->links, finder->links, WP_BOND_TWO_STEPS);
    WpRow terms = wp_sparse_row(finder->terms, finder->page);
    for (guint i = 0; i < MIN(terms.count, KEY_TERMS); i++) {
        WpRow holders = wp_sparse_row(finder->holders, terms.cells[i].column);
        for (guint j = 0; j < holders.count; j++)
            meet(finder, holders.cells[j].column, WP_BOND_SIMILAR_TEXT,
                 terms.cells[i].value * holders.cells[j].value);
    }
}

static float score_of_bonds(const Finder *finder, guint page) {
    /* Of the links that a reader has before them, the one that all pages have is the least worth pointing
     * out. */
    float score = finder->candidates[page].bonds[WP_BOND_LINKED] > 0 ? MIN(finder->standings[page], 0)
                                                                     : finder->standings[page];
    for (int bond = WP_BOND_SIMILAR_TEXT; bond < WP_BOND_COUNT; bond++)
        score += BY_BOND[bond] * sqrtf(finder->candidates[page].bonds[bond]);
    return score;
}

static float full_score(Finder *finder, guint page) {
    WpRow terms = wp_sparse_row(finder->terms, page);
    float cosine = 0;
    for (guint i = 0; i < terms.count; i++)
        cosine += terms.cells[i].value * finder->term_weights[terms.cells[i].column];
    finder->candidates[page].bonds[WP_BOND_SIMILAR_TEXT] = cosine;
    return score_of_bonds(finder, page) +
           BY_MEANING * (float)wp_meanings_cosine(&finder->meanings[finder->page], &finder->meanings[page]);
}

/* What to tell a reader. WP_BOND_COUNT if nothing is worth telling. */
static WpBond strongest_bond(const Finder *finder, guint page) {
    const float *bonds = finder->candidates[page].bonds;
    if (bonds[WP_BOND_LINKED] > 0)
        return WP_BOND_LINKED;
    if (bonds[WP_BOND_SIMILAR_TEXT] >= CLEAR_LIKENESS)
        return WP_BOND_SIMILAR_TEXT;
    /* The menus offer it already, so only its text can speak for it. */
    if (finder->circle->pages[page].is_everywhere && !finder->has_full_menus)
        return WP_BOND_COUNT;
    if (bonds[WP_BOND_LINKS_BACK] > 0)
        return WP_BOND_LINKS_BACK;
    WpBond best = bonds[WP_BOND_TWO_STEPS] > 0 ? WP_BOND_TWO_STEPS : WP_BOND_COUNT;
    float strongest = 0;
    for (WpBond bond = WP_BOND_SIMILAR_TEXT; bond < WP_BOND_TWO_STEPS; bond++) {
        float strength = bond == WP_BOND_SIMILAR_TEXT ? bonds[bond] - SOME_LIKENESS : bonds[bond];
        if (strength > strongest) {
            strongest = strength;
            best = bond;
        }
    }
    return best;
}

static gboolean is_eligible(const Finder *finder, guint page, gboolean among_links) {
    const WpCirclePage *pages = finder->circle->pages;
    const WpStudiedPage *ranks = &finder->pages[page];
    if (page == finder->page || !wp_scopes_agree(pages[page].scope, pages[finder->page].scope))
        return FALSE;
    return among_links || (!pages[page].is_home && !is_furniture(finder, page) &&
                           wp_hubness(ranks->hub, ranks->authority) < INDEX_HUBNESS);
}

/* Adds kin until the page has `room`, from the pages that it links to or from the others. */
static void choose(Finder *finder, gboolean among_links, guint room, WpStudiedPage *result) {
    WpCell finalists[FINALISTS];
    guint count = 0;
    guint links = wp_sparse_row(finder->links, finder->page).count; /* these were met first */
    for (guint i = among_links ? 0 : links; i < (among_links ? links : finder->met->len); i++) {
        guint page = g_array_index(finder->met, guint, i);
        float by_key_terms = BY_KEY_TERMS * sqrtf(finder->candidates[page].bonds[WP_BOND_SIMILAR_TEXT]);
        WpCell cell = {page, score_of_bonds(finder, page) + by_key_terms};
        if ((count < FINALISTS || cell.value > finalists[count - 1].value) &&
            is_eligible(finder, page, among_links))
            count = wp_cells_offer(finalists, count, FINALISTS, cell);
    }
    for (guint i = 0; i < count; i++)
        finalists[i].value = full_score(finder, finalists[i].column);
    wp_cells_sort(finalists, count);
    for (guint i = 0; i < count && result->kin_count < room; i++) {
        WpBond bond = strongest_bond(finder, finalists[i].column);
        if (bond == WP_BOND_COUNT)
            continue;
        result->kin[result->kin_count] = finder->circle->pages[finalists[i].column].id;
        result->bonds[result->kin_count++] = (guint8)bond;
    }
}

static void find_for_page(Finder *finder, WpStudiedPage *result) {
    WpRow terms = wp_sparse_row(finder->terms, finder->page);
    for (guint i = 0; i < terms.count; i++)
        finder->term_weights[terms.cells[i].column] = terms.cells[i].value;
    gather(finder);
    choose(finder, TRUE, WP_BEST_LINKS, result);
    choose(finder, FALSE, WP_MOST_KIN, result);
    for (guint i = 0; i < terms.count; i++)
        finder->term_weights[terms.cells[i].column] = 0;
    for (guint i = 0; i < finder->met->len; i++)
        finder->candidates[g_array_index(finder->met, guint, i)] = (Candidate){0};
    g_array_set_size(finder->met, 0);
}

void wp_find_kin(const WpCircle *circle, const WpSparse *terms, const WpMeaning *meanings,
                 WpStudiedPage *pages, const WpStop *stop) {
    g_autoptr(WpSparse) holders = wp_sparse_transpose(terms, PAGES_A_TERM);
    g_autofree guint *citer_counts = g_new0(guint, circle->count + 1);
    g_autofree float *standings = g_new0(float, circle->count + 1);
    g_autofree Candidate *candidates = g_new0(Candidate, circle->count + 1);
    g_autofree float *term_weights = g_new0(float, terms->columns + 1);
    g_autoptr(GArray) met = g_array_new(FALSE, FALSE, sizeof(guint));
    Finder finder = {.circle = circle,
                     .terms = terms,
                     .meanings = meanings,
                     .pages = pages,
                     .holders = holders,
                     .citer_counts = citer_counts,
                     .standings = standings,
                     .candidates = candidates,
                     .met = met,
                     .term_weights = term_weights};
    guint in_menus = 0;
    for (guint page = 0; page < circle->count; page++)
        in_menus += circle->pages[page].is_everywhere != FALSE;
    finder.has_full_menus = in_menus * 2 > circle->count;
    weigh_links(&finder);
    for (; finder.page < circle->count && !wp_is_stopped(stop); finder.page++)
        find_for_page(&finder, &pages[finder.page]);
    wp_sparse_free(finder.links);
    wp_sparse_free(finder.citers);
}
