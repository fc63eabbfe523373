/* templates/nouns/page.h: the pages of the noun web. They hold no link to a noun: the proxy adds those.
 * Threads: a WpNounPages is read-only once made. */
#pragma once
#include <glib.h>

typedef struct WpNounPages WpNounPages;

typedef struct {
    const char *noun;              /* NULL on the page that refuses clue words */
    const char *typed, *complaint; /* those words, and why; or NULL */
} WpNounPageView;

/* The words are copied. */
WpNounPages *wp_noun_pages_new(const char *const *words, guint count);
void wp_noun_pages_free(WpNounPages *pages);

GString *wp_render_noun(const WpNounPages *pages, const WpNounPageView *view);
