#include "proxy/watch/signs.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

struct WpSigns {
    /* Every request looks at these, and while all is well none writes to them. */
    atomic_uint origin_silences, origin_errors;
    atomic_bool lacks_panels;

    char apart[64];        /* keeps them off the cache line that views write to */
    pthread_mutex_t mutex; /* guards the rest */
    WpRuns runs;
};

WpSigns *wp_signs_new(void) {
    WpSigns *signs = g_new0(WpSigns, 1);
    pthread_mutex_init(&signs->mutex, NULL);
    return signs;
}

void wp_signs_free(WpSigns *signs) {
    pthread_mutex_destroy(&signs->mutex);
    g_free(signs);
}

static void note_address(WpRuns *runs, const WpViewSign *view) {
    if (memcmp(&runs->address, view->client, sizeof runs->address) != 0) {
        runs->address = *view->client;
        runs->same_address = runs->forwarded_in_vain = 0;
        runs->browsers = 0;
    }
    const char *agent = wp_request_header(view->request, "User-Agent");
    runs->same_address++;
    runs->browsers |= (guint64)1 << g_str_hash(agent ? agent : "") % 61;
    runs->forwarded_in_vain +=
        !view->is_from_trusted_proxy && wp_request_header(view->request, "X-Forwarded-For");
}

static void note_referrer(WpRuns *runs, const WpRequest *request) {
    if (wp_request_header(request, "Referer")) {
        runs->bare_clicks = runs->bare_views = 0;
        return;
    }
    const char *site = wp_request_header(request, "Sec-Fetch-Site");
    runs->bare_clicks += wp_value_is(site, "same-origin");
    runs->bare_views += !site;
}

void wp_signs_note_view(WpSigns *signs, const WpViewSign *view) {
    if (pthread_mutex_trylock(&signs->mutex) != 0)
        return;
    WpRuns *runs = &signs->runs;
    note_address(runs, view);
    note_referrer(runs, view->request);
    runs->other_hosts = view->other_host ? runs->other_hosts + 1 : 0;
    if (view->other_host)
        g_strlcpy(runs->other_host, view->other_host, sizeof runs->other_host);
    pthread_mutex_unlock(&signs->mutex);
}

void wp_signs_note_page(WpSigns *signs, WpSkip skip) {
    if ((!skip && !signs->lacks_panels) || pthread_mutex_trylock(&signs->mutex) != 0)
        return;
    signs->lacks_panels = skip != WP_SKIP_NONE;
    if (skip)
        signs->runs.without_panel[skip]++;
    else
        memset(signs->runs.without_panel, 0, sizeof signs->runs.without_panel);
    pthread_mutex_unlock(&signs->mutex);
}

static void go_on_or_end(atomic_uint *run, gboolean goes_on) {
    if (goes_on)
        ++*run;
    else if (*run)
        *run = 0;
}

void wp_signs_note_origin(WpSigns *signs, guint status) {
    go_on_or_end(&signs->origin_silences, status == 0);
    go_on_or_end(&signs->origin_errors, status == 0 || status >= 500);
}

WpRuns wp_signs_read(WpSigns *signs) {
    pthread_mutex_lock(&signs->mutex);
    WpRuns runs = signs->runs;
    pthread_mutex_unlock(&signs->mutex);
    runs.origin_silences = signs->origin_silences;
    runs.origin_errors = signs->origin_errors;
    return runs;
}
