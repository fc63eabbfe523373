#include "core/study/studying.h"

#include <stdlib.h>

#include "core/study/authority.h"
#include "core/study/kin.h"
#include "core/study/lsi.h"

/* Clicks alone bring a new study after an hour if they have grown by a quarter, and else after a day. */
#define FEWEST_CLICKS 50
#define HOUR 3600
#define DAY 86400

static WpStudiedPage *rank_pages(const WpCircle *circle, const WpStop *stop) {
    guint count = circle->count;
    g_autofree double *ranks = g_new0(double, count + 1);
    g_autofree double *hubs = g_new0(double, count + 1);
    g_autofree double *authorities = g_new0(double, count + 1);
    wp_pagerank(circle->links, ranks, stop);
    wp_hits(circle->links, hubs, authorities, stop);
    WpStudiedPage *pages = g_new0(WpStudiedPage, count + 1);
    for (guint i = 0; i < count; i++)
        pages[i] = (WpStudiedPage){.pagerank = (float)(ranks[i] * count),
                                   .hub = (float)(hubs[i] * count),
                                   .authority = (float)(authorities[i] * count)};
    return pages;
}

static int by_id(const void *left, const void *right) {
    WpPageId a = *(const WpPageId *)left;
    WpPageId b = *(const WpPageId *)right;
    return (a > b) - (a < b);
}

WpStudy *wp_study_circle(const WpCircle *circle, const WpSparse *terms, const WpStop *stop) {
    g_autofree WpStudiedPage *pages = rank_pages(circle, stop);
    g_autofree WpMeaning *meanings = wp_is_stopped(stop) ? NULL : wp_find_meanings(terms, stop);
    if (meanings && !wp_is_stopped(stop))
        wp_find_kin(circle, terms, meanings, pages, stop);
    if (!meanings || wp_is_stopped(stop))
        return NULL;

    WpStudy *study = wp_study_new(circle->count);
    study->imprint = circle->imprint;
    study->arrivals = circle->arrivals;
    study->made_at = g_get_real_time() / G_USEC_PER_SEC;
    for (guint i = 0; i < study->count; i++)
        study->ids[i] = circle->pages[i].id;
    if (study->count)
        qsort(study->ids, study->count, sizeof *study->ids, by_id);
    for (guint i = 0; i < study->count; i++) {
        int number = wp_circle_find(circle, study->ids[i]);
        study->pages[i] = pages[number];
        study->meanings[i] = meanings[number];
    }
    return study;
}

gboolean wp_study_is_outdated(const WpMapSite *site, WpVisibility clearance) {
    const WpStudy *study = site->studies[clearance];
    return wp_circle_imprint(site, clearance) != (study ? study->imprint : 0);
}

gboolean wp_study_is_due(const WpMapSite *site, WpVisibility clearance, gint64 now) {
    const WpStudy *study = site->studies[clearance];
    if (wp_study_is_outdated(site, clearance))
        return TRUE;
    guint64 arrivals = wp_map_site_arrivals(site, clearance);
    if (!study || !study->imprint || arrivals < study->arrivals + FEWEST_CLICKS)
        return FALSE;
    return now - study->made_at >= (arrivals - study->arrivals >= study->arrivals / 4 ? HOUR : DAY);
}
