#include "core/fit/corpus.h"

#include <stdlib.h>

#define MOST_MATES 512

static void add_once(guint *items, guint *count, guint item) {
    for (guint i = 0; i < *count; i++)
        if (items[i] == item)
            return;
    items[(*count)++] = item;
}

static guint length_of(const GArray *path) {
    return MIN(path->len, WP_CORPUS_PATH);
}

static int most_visited_first(const void *left, const void *right) {
    double a = ((const WpCorpusPage *)left)->share;
    double b = ((const WpCorpusPage *)right)->share;
    return (a < b) - (a > b);
}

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
            if (!wp_corpus_number(corpus, visit->pages[j])) {
                g_array_append_vals(pages, &(WpCorpusPage){.id = visit->pages[j]}, 1);
                renumber(corpus, pages, pages->len - 1);
            }
            g_array_index(pages, WpCorpusPage, wp_corpus_number(corpus, visit->pages[j])).share++;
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
            visit->pages[i] = wp_corpus_number(corpus, visit->pages[i]);
}

typedef struct {
    guint from, to;
    WpCorpusVisit *visit;
} Click;

static int by_ends(const void *left, const void *right) {
    const Click *a = left;
    const Click *b = right;
    return a->from != b->from ? (a->from > b->from) - (a->from < b->from) : (a->to > b->to) - (a->to < b->to);
}

static void count_links(WpCorpus *corpus, const GPtrArray *paths) {
    g_autoptr(GArray) clicks = g_array_new(FALSE, FALSE, sizeof(Click));
    for (guint i = 0; i < corpus->visit_count; i++) {
        const GArray *path = paths->pdata[i];
        Click click = {.visit = &corpus->visits[i]};
        click.visit->links = g_new0(guint, length_of(path));
        for (guint step = 0; step < length_of(path); step++) {
            click.from = click.to;
            click.to = wp_corpus_number(corpus, g_array_index(path, WpPageId, step));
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

static int likeliest_first(const void *left, const void *right) {
    float a = ((const WpMate *)left)->chance;
    float b = ((const WpMate *)right)->chance;
    return (a < b) - (a > b);
}

/* `counts` is by page, and all zero before and after. */
static void find_mates(WpCorpusPage *page, const GPtrArray *holders, guint *counts) {
    g_autoptr(GArray) mates = g_array_new(FALSE, FALSE, sizeof(WpMate));
    guint total = 0;
    for (guint i = 0; i < holders->len; i++) {
        const WpCorpusVisit *visit = holders->pdata[i];
        for (guint j = 0; j < visit->page_count; j++)
            if (counts[visit->pages[j]]++ == 0)
                g_array_append_vals(mates, &(WpMate){.page = visit->pages[j]}, 1);
        total += visit->page_count;
    }
    for (guint i = 0; i < mates->len; i++) {
        WpMate *mate = &g_array_index(mates, WpMate, i);
        mate->chance = (float)counts[mate->page] / (float)total;
        counts[mate->page] = 0;
    }
    g_array_sort(mates, likeliest_first);
    page->mate_count = MIN(mates->len, MOST_MATES);
    page->mates = g_memdup2(mates->data, page->mate_count * sizeof(WpMate));
}

static void count_mates(WpCorpus *corpus) {
    g_autoptr(GPtrArray) holders = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint page = 0; page < corpus->page_count; page++)
        g_ptr_array_add(holders, g_ptr_array_new());
    for (WpCorpusVisit *visit = corpus->visits; visit < corpus->visits + corpus->visit_count; visit++)
        for (guint i = 0; i < visit->page_count; i++)
            g_ptr_array_add(holders->pdata[visit->pages[i]], visit);
    g_autofree guint *counts = g_new0(guint, corpus->page_count + 1);
    for (guint page = 1; page < corpus->page_count; page++)
        find_mates(&corpus->pages[page], holders->pdata[page], counts);
}

WpCorpus *wp_corpus_new(const GPtrArray *paths) {
    WpCorpus *corpus = g_new0(WpCorpus, 1);
    corpus->numbers = g_hash_table_new(NULL, NULL);
    corpus->visit_count = paths->len;
    corpus->visits = g_new0(WpCorpusVisit, paths->len + 1);
    count_pages(corpus, paths);
    count_links(corpus, paths);
    count_mates(corpus);
    return corpus;
}

void wp_corpus_free(WpCorpus *corpus) {
    for (guint i = 0; i < corpus->visit_count; i++) {
        g_free(corpus->visits[i].pages);
        g_free(corpus->visits[i].links);
    }
    for (guint i = 0; i < corpus->page_count; i++)
        g_free(corpus->pages[i].mates);
    g_hash_table_unref(corpus->numbers);
    g_free(corpus->pages);
    g_free(corpus->links);
    g_free(corpus->visits);
    g_free(corpus);
}
