#include "core/fit/corpus.h"

#include <math.h>
#include <stdlib.h>

#include "core/arrays.h"

/* So that no one endless visit fills a sample. */
#define MOST_PAGES 200

static GArray *cut_short(GArray *path) {
    return path->len <= MOST_PAGES
               ? g_array_ref(path)
               : g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(WpPageId)), path->data, MOST_PAGES);
}

GPtrArray *wp_paths_sample(const GPtrArray *paths, guint most_clicks) {
    guint64 clicks = 0;
    for (guint i = 0; i < paths->len; i++)
        clicks += MIN(((const GArray *)paths->pdata[i])->len, MOST_PAGES) - 1;
    guint64 count = clicks > most_clicks ? (guint64)paths->len * most_clicks / clicks + 1 : paths->len;
    GPtrArray *sample = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint64 i = 0; i < count; i++)
        g_ptr_array_add(sample, cut_short(paths->pdata[i * paths->len / count]));
    return sample;
}

/* 0 for a page that no visit holds. */
static guint corpus_number(const WpCorpus *corpus, WpPageId id) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(corpus->numbers, GUINT_TO_POINTER(id)));
}

#define MOST_PAIRS 512

static void add_once(guint *items, guint *count, guint item) {
    for (guint i = 0; i < *count; i++)
        if (items[i] == item)
            return;
    items[(*count)++] = item;
}

static guint length_of(const GArray *path) {
    return MIN(path->len, WP_CORPUS_PATH);
}

WP_DEFINE_FALLING(most_visited_first, WpCorpusPage, .share)

static void renumber(WpCorpus *corpus, const GArray *pages, guint first) {
    for (guint number = first; number < pages->len; number++)
        g_hash_table_insert(corpus->numbers, GUINT_TO_POINTER(g_array_index(pages, WpCorpusPage, number).id),
                            GUINT_TO_POINTER(number));
}

static void count_pages(WpCorpus *corpus, const GPtrArray *paths) {
    GArray *pages = g_array_new(FALSE, FALSE, sizeof(WpCorpusPage));
    g_array_append_vals(pages, &(WpCorpusPage){.share = G_MAXDOUBLE}, 1);
    double total = 0;
    for (guint i = 0; i < corpus->visit_count; i++) {
        const GArray *path = paths->pdata[i];
        WpCorpusVisit *visit = &corpus->visits[i];
        visit->pages = g_new0(guint, length_of(path));
        for (guint step = 0; step < length_of(path); step++)
            add_once(visit->pages, &visit->page_count, g_array_index(path, WpPageId, step));
        for (guint j = 0; j < visit->page_count; j++) {
            if (!corpus_number(corpus, visit->pages[j])) {
                g_array_append_vals(pages, &(WpCorpusPage){.id = visit->pages[j]}, 1);
                renumber(corpus, pages, pages->len - 1);
            }
            g_array_index(pages, WpCorpusPage, corpus_number(corpus, visit->pages[j])).share++;
        }
        total += visit->page_count;
    }
    g_array_sort(pages, most_visited_first);
    renumber(corpus, pages, 1);
    corpus->page_count = pages->len;
    corpus->pages = (WpCorpusPage *)(void *)g_array_free(pages, FALSE);
    for (guint page = 0; page < corpus->page_count; page++)
        corpus->pages[page].share = page ? corpus->pages[page].share / total : 0;
    for (WpCorpusVisit *visit = corpus->visits; visit < corpus->visits + corpus->visit_count; visit++)
        for (guint i = 0; i < visit->page_count; i++)
            visit->pages[i] = corpus_number(corpus, visit->pages[i]);
}

typedef struct {
    guint from, to;
    WpCorpusVisit *visit;
} Click;

static int by_ends(const void *left, const void *right) {
    const Click *a = left;
    const Click *b = right;
    return a->from != b->from ? WP_COMPARE(a->from, b->from) : WP_COMPARE(a->to, b->to);
}

static void count_links(WpCorpus *corpus, const GPtrArray *paths) {
    g_autoptr(GArray) clicks = g_array_new(FALSE, FALSE, sizeof(Click));
    for (guint i = 0; i < corpus->visit_count; i++) {
        const GArray *path = paths->pdata[i];
        Click click = {.visit = &corpus->visits[i]};
        click.visit->links = g_new0(guint, length_of(path));
        for (guint step = 0; step < length_of(path); step++) {
            click.from = click.to;
            click.to = corpus_number(corpus, g_array_index(path, WpPageId, step));
            g_array_append_val(clicks, click);
        }
    }
    g_array_sort(clicks, by_ends);
    corpus->links = g_new0(WpCorpusLink, clicks->len + 1);
    for (guint i = 0; i < clicks->len; i++) {
        const Click *click = &g_array_index(clicks, Click, i);
        WpCorpusPage *from = &corpus->pages[click->from];
        if (i == 0 || by_ends(click - 1, click)) {
            if (from->link_count++ == 0)
                from->first_link = corpus->link_count;
            corpus->links[corpus->link_count++] = (WpCorpusLink){click->from, click->to, 0};
        }
        click->visit->links[click->visit->link_count++] = corpus->link_count - 1;
        corpus->links[corpus->link_count - 1].clicks++;
        from->clicks++;
    }
}

WP_DEFINE_FALLING(likeliest_first, WpCorpusPair, .chance)

/* `counts` is by page, and all zero before and after. */
static void find_pairs(WpCorpusPage *page, const GPtrArray *holders, guint *counts) {
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(WpCorpusPair));
    guint total = 0;
    for (guint i = 0; i < holders->len; i++) {
        const WpCorpusVisit *visit = holders->pdata[i];
        for (guint j = 0; j < visit->page_count; j++)
            if (counts[visit->pages[j]]++ == 0)
                g_array_append_vals(pairs, &(WpCorpusPair){.page = visit->pages[j]}, 1);
        total += visit->page_count;
    }
    for (guint i = 0; i < pairs->len; i++) {
        WpCorpusPair *pair = &g_array_index(pairs, WpCorpusPair, i);
        pair->chance = (float)counts[pair->page] / (float)total;
        counts[pair->page] = 0;
    }
    g_array_sort(pairs, likeliest_first);
    page->pair_count = MIN(pairs->len, MOST_PAIRS);
    page->pairs = g_memdup2(pairs->data, page->pair_count * sizeof(WpCorpusPair));
}

static void count_pairs(WpCorpus *corpus) {
    g_autoptr(GPtrArray) holders = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint page = 0; page < corpus->page_count; page++)
        g_ptr_array_add(holders, g_ptr_array_new());
    for (WpCorpusVisit *visit = corpus->visits; visit < corpus->visits + corpus->visit_count; visit++)
        for (guint i = 0; i < visit->page_count; i++)
            g_ptr_array_add(holders->pdata[visit->pages[i]], visit);
    g_autofree guint *counts = g_new0(guint, corpus->page_count + 1);
    for (guint page = 1; page < corpus->page_count; page++)
        find_pairs(&corpus->pages[page], holders->pdata[page], counts);
}

WpCorpus *wp_corpus_new(const GPtrArray *paths) {
    WpCorpus *corpus = g_new0(WpCorpus, 1);
    corpus->numbers = g_hash_table_new(NULL, NULL);
    corpus->visit_count = paths->len;
    corpus->visits = g_new0(WpCorpusVisit, paths->len + 1);
    count_pages(corpus, paths);
    count_links(corpus, paths);
    count_pairs(corpus);
    return corpus;
}

void wp_corpus_free(WpCorpus *corpus) {
    for (guint i = 0; i < corpus->visit_count; i++) {
        g_free(corpus->visits[i].pages);
        g_free(corpus->visits[i].links);
    }
    for (guint i = 0; i < corpus->page_count; i++)
        g_free(corpus->pages[i].pairs);
    g_hash_table_unref(corpus->numbers);
    g_free(corpus->pages);
    g_free(corpus->links);
    g_free(corpus->visits);
    g_free(corpus);
}

#define BY_PAIRS 0.3
#define STANDARD_ERRORS 2

typedef struct {
    double pairs;     /* summed over the trail */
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
    double steps, scores[WP_PREDICT_WAYS], top_five[WP_PREDICT_WAYS];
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
        candidate->earlier = candidate->pairs;
        candidate->by_clicks = 0;
    }
    reader->trail_pages++;
    guint number = corpus_number(reader->corpus, id);
    if (!number)
        return;
    const WpCorpusPage *page = &reader->corpus->pages[number];
    note(reader, number)->is_on_trail = TRUE;
    for (const WpCorpusPair *pair = page->pairs; pair < page->pairs + page->pair_count; pair++)
        note(reader, pair->page)->pairs += pair->chance;
    for (guint i = 0; i < page->link_count; i++) {
        const WpCorpusLink *link = &reader->corpus->links[page->first_link + i];
        note(reader, link->to)->by_clicks = (double)link->clicks / page->clicks;
    }
}

static void rate(const Reader *reader, guint number, double ratings[WP_PREDICT_WAYS]) {
    const Candidate *candidate = &reader->candidates[number];
    const WpCorpusPage *page = &reader->corpus->pages[number];
    double shared = candidate->by_clicks;
    ratings[WP_PREDICT_SHARED] = ratings[WP_PREDICT_LIFT] = ratings[WP_PREDICT_GROUPS] = shared;
    ratings[WP_PREDICT_SUM] = shared + BY_PAIRS * candidate->pairs / reader->trail_pages;
    if (shared == 0)
        return;
    if (reader->trail_pages > 1)
        ratings[WP_PREDICT_LIFT] *=
            sqrt((1 + candidate->earlier / (reader->trail_pages - 1) / page->share) / 2);
    ratings[WP_PREDICT_GROUPS] *=
        wp_membership_lift(&reader->membership, reader->groups, reader->current, page->id);
}

/* Of equals, the more visited page leads. */
static void score_step(const Reader *reader, guint next, Sums *sums) {
    double wanted[WP_PREDICT_WAYS];
    guint ahead[WP_PREDICT_WAYS] = {0};
    rate(reader, next, wanted);
    for (guint i = 0; i < reader->noted->len; i++) {
        guint page = g_array_index(reader->noted, guint, i);
        double ratings[WP_PREDICT_WAYS];
        if (reader->candidates[page].is_on_trail)
            continue;
        rate(reader, page, ratings);
        for (int way = 0; way < WP_PREDICT_WAYS; way++)
            ahead[way] += page < next ? ratings[way] >= wanted[way] : ratings[way] > wanted[way];
    }
    sums->steps++;
    for (int way = 0; way < WP_PREDICT_WAYS; way++) {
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
        guint next = corpus_number(reader->corpus, g_array_index(path, WpPageId, step));
        if (!reader->candidates[next].is_on_trail)
            score_step(reader, next, &sums);
    }
    for (guint i = 0; i < reader->noted->len; i++)
        reader->candidates[g_array_index(reader->noted, guint, i)] = (Candidate){0};
    g_array_set_size(reader->noted, 0);
    return sums;
}

WpPrediction wp_predict(const WpCorpus *corpus, const WpGroups *groups, const GPtrArray *paths,
                        const WpWatch *watch) {
    g_autofree Candidate *candidates = g_new0(Candidate, corpus->page_count);
    g_autoptr(GArray) noted = g_array_new(FALSE, FALSE, sizeof(guint));
    Reader reader = {.corpus = corpus, .groups = groups, .candidates = candidates, .noted = noted};
    WpRatio scores[WP_PREDICT_WAYS] = {{0}};
    WpRatio top_five[WP_PREDICT_WAYS] = {{0}};
    WpRatio leads[WP_PREDICT_WAYS] = {{0}};
    for (guint i = 0; i < paths->len && wp_watch_tell(watch, i, paths->len); i++) {
        Sums sums = score_visit(&reader, paths->pdata[i]);
        for (int way = 0; way < WP_PREDICT_WAYS; way++) {
            wp_ratio_add(&scores[way], sums.scores[way], sums.steps);
            wp_ratio_add(&top_five[way], sums.top_five[way], sums.steps);
            wp_ratio_add(&leads[way], sums.scores[WP_PREDICT_GROUPS] - sums.scores[way], sums.steps);
        }
    }
    WpPrediction prediction;
    for (int way = 0; way < WP_PREDICT_WAYS; way++) {
        prediction.scores[way] = wp_ratio_estimate(&scores[way]).value;
        prediction.top_five[way] = wp_ratio_estimate(&top_five[way]).value;
    }
    for (int way = 0; way < WP_PREDICT_GROUPS; way++)
        prediction.leads[way] = wp_ratio_estimate(&leads[way]);
    return prediction;
}

gboolean wp_groups_predict_better(const WpPrediction *prediction) {
    for (int way = 0; way < WP_PREDICT_GROUPS; way++)
        if (prediction->leads[way].value <= STANDARD_ERRORS * prediction->leads[way].margin / WP_Z_95)
            return FALSE;
    return TRUE;
}
