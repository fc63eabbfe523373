#include "templates/nouns/page.h"

#include "templates/template.h"

struct WpNounPages {
    WpTemplate *template;
    GString *styles;
    char *words;
};

static int alphabetically(const void *left, const void *right) {
    return g_ascii_strcasecmp(*(const char *const *)left, *(const char *const *)right);
}

WpNounPages *wp_noun_pages_new(const char *const *words, guint count) {
    static const char *const slots[] = {"noun", "typed", "complaint", "words", "styles", NULL};
    g_autoptr(GString) source = wp_source_compact("nouns/page.html");
    g_autoptr(GString) own_styles = wp_source_compact("nouns/page.css");
    g_autofree const char **sorted = g_new0(const char *, count + 1);
    memcpy(sorted, words, count * sizeof *words);
    qsort(sorted, count, sizeof *sorted, alphabetically);
    WpNounPages *pages = g_new(WpNounPages, 1);
    pages->template = wp_template_new(source->str, slots);
    pages->styles = g_string_append(wp_source_compact("page.css"), own_styles->str);
    pages->words = g_strjoinv(", ", (char **)sorted);
    return pages;
}

void wp_noun_pages_free(WpNounPages *pages) {
    wp_template_free(pages->template);
    g_string_free(pages->styles, TRUE);
    g_free(pages->words);
    g_free(pages);
}

GString *wp_render_noun(const WpNounPages *pages, const WpNounPageView *view) {
    const char *values[] = {view->noun, view->typed, view->complaint, pages->words, pages->styles->str};
    GString *page = g_string_new("");
    wp_template_fill(pages->template, page, &(WpFilling){.values = values});
    return page;
}
