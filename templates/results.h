/* templates/results.h: the results page, and the description that lets a browser search the site. As in
 * render.h, values go in raw and the output is ASCII.
 * Threads: a WpResultsTemplates is read-only once made. */
#pragma once
#include "core/search/results.h"
#include "templates/assets.h"

typedef struct {
    const char *url;   /* absolute */
    const char *title; /* NULL: its address is shown */
} WpClueView;

typedef struct {
    const char *endpoints;
    const char *home_url;  /* where "back to the site" leads; NULL on the proxy's own origin */
    const char *start_url; /* there, under browse: the start page; else NULL */
    const char *query;
    const char *from_url; /* the page that the search started on, or "" */
    const char *method;   /* as the reader named it, or NULL */
    const WpClueView *clues;
    guint clue_count;
    guint first; /* results on earlier pages */
    gboolean is_literal;
    const WpResults *results;
} WpSearchView;

typedef struct WpResultsTemplates WpResultsTemplates;

/* Both arguments outlive it. */
WpResultsTemplates *wp_results_templates_new(const WpWording *wording, const char *assets_version);
void wp_results_templates_free(WpResultsTemplates *templates);

void wp_render_search(const WpResultsTemplates *templates, GString *out, const WpSearchView *view);
void wp_render_opensearch(const WpResultsTemplates *templates, GString *out, const char *endpoints);
