#include "cli/simulate/nouns/site.h"

#include <glib/gstdio.h>
#include <pthread.h>

#include "cli/folder.h"
#include "cli/serving.h"
#include "cli/simulate/nouns/reading.h"
#include "core/error.h"
#include "store/pages/copies.h"
#include "store/pages/declaring.h"
#include "store/pages/sites.h"
#include "templates/nouns/page.h"

typedef struct {
    const WpNounPlan *plan;
    WpNounPages *pages;
    pthread_mutex_t mutex; /* guards the next */
    GRand *chance;
    WpFolder *origin;
    char *scratch; /* the store's folder */
} Site;

static void remove_folder(const char *folder) {
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *file = g_build_filename(folder, name, NULL);
        g_remove(file);
    }
    g_rmdir(folder);
}

static void site_clear(Site *site) {
    g_clear_pointer(&site->origin, wp_folder_stop);
    wp_noun_pages_free(site->pages);
    g_rand_free(site->chance);
    if (site->scratch)
        remove_folder(site->scratch);
    g_free(site->scratch);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Site, site_clear)

static WpPlainResponse send_page(const Site *site, guint status, const WpNounPageView *view) {
    return (WpPlainResponse){
        status, wp_reply_new("text/html; charset=utf-8", "no-cache", wp_render_noun(site->pages, view))};
}

static WpPlainResponse send_onward(const char *location) {
    WpReply *response = wp_reply_line(location);
    wp_reply_add_header(response, "Location", location);
    /* Where a reader is sent is no choice of theirs, so it must not look like a click. */
    wp_reply_add_header(response, "Referrer-Policy", "no-referrer");
    return (WpPlainResponse){302, response};
}

/* wp_params_parse would drop words that are not UTF-8, and the complaint should show them. */
static char *typed_words(const char *query) {
    g_auto(GStrv) pairs = g_strsplit(query, "&", -1);
    for (char **pair = pairs; *pair; pair++)
        if (g_str_has_prefix(*pair, "words="))
            return g_uri_unescape_string(g_strdelimit(*pair + strlen("words="), "+", ' '), NULL);
    return NULL;
}

/* The proxy's own search takes the clue words' pages. */
static WpPlainResponse send_to_search(const Site *site, const char *query) {
    g_autofree char *typed = typed_words(query);
    g_autoptr(GError) error = NULL;
    WpNounClues clues;
    if (!wp_noun_clues_read(site->plan->nouns, typed ? typed : "", &clues, NULL, &error))
        return send_page(site, 404, &(WpNounPageView){.typed = typed, .complaint = error->message});
    g_autoptr(GString) location = g_string_new("/_wornpath/search?method=");
    g_string_append(location, site->plan->search == WP_SEARCH_AGENT ? "agent" : "spread");
    for (guint i = 0; i < clues.count; i++) {
        g_autofree char *path = wp_noun_path(clues.nouns[i]);
        g_string_append_printf(location, "&page=%s", path);
    }
    return send_onward(location->str);
}

static WpPlainResponse respond(void *data, const WpPlainRequest *request) {
    Site *site = data;
    const char *path = request->path;
    const WpAssociations *nouns = site->plan->nouns;
    guint noun;
    if (wp_noun_at(nouns, path, &noun))
        return send_page(site, 200, &(WpNounPageView){.noun = wp_associations_word(nouns, noun)});
    if (g_str_equal(path, "/clues"))
        return send_to_search(site, request->query);
    if (!g_str_equal(path, "/"))
        return (WpPlainResponse){404, wp_reply_line("No noun has this page.")};
    pthread_mutex_lock(&site->mutex);
    g_autofree char *start =
        wp_noun_path((guint)g_rand_int_range(site->chance, 0, (gint32)wp_associations_count(nouns)));
    pthread_mutex_unlock(&site->mutex);
    return send_onward(start);
}

static WpNounPages *new_pages(const WpAssociations *nouns) {
    g_autofree const char **words = g_new(const char *, wp_associations_count(nouns));
    for (guint noun = 0; noun < wp_associations_count(nouns); noun++)
        words[noun] = wp_associations_word(nouns, noun);
    return wp_noun_pages_new(words, wp_associations_count(nouns));
}

static gboolean put_pages(WpStore *store, const char *address, const WpAssociations *nouns, GError **error) {
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func((GDestroyNotify)wp_copy_free);
    for (guint noun = 0; noun < wp_associations_count(nouns); noun++) {
        g_autofree char *path = wp_noun_path(noun);
        WpCopy *copy = wp_copy_new(path, WP_COPY_PAGE);
        copy->title = g_strdup(wp_associations_word(nouns, noun));
        copy->text = g_strdup(copy->title);
        g_ptr_array_add(copies, copy);
    }
    g_auto(WpUrl) home = {0};
    WpSiteId site;
    return wp_url_parse_site(&home, address, error) &&
           wp_store_declare_site(store, &home, TRUE, &site, error) &&
           wp_store_put_copies(store, site, copies, error);
}

/* Random links are no event of the log, so they go into the store as its first checkpoint. */
static gboolean fill_store(const WpSettings *settings, const WpNounPlan *plan, guint head_start,
                           GError **error) {
    g_autoptr(WpStore) store = wp_store_open(settings->store.db, WP_STORE_CREATE, error);
    if (!store || !put_pages(store, settings->server.site, plan->nouns, error))
        return FALSE;
    WpFollowPlan follow = wp_settings_follow_plan(settings);
    g_autoptr(WpFollower) follower = wp_follower_load(store, &follow, error);
    if (!follower)
        return FALSE;
    WpMap *map = wp_follower_unshared_map(follower);
    WpNounSettings care = wp_noun_arm_settings(WP_NOUNS_CARE, &settings->learn, &settings->rank);
    g_autoptr(WpNounWeb) web = wp_noun_web_new(map, plan->nouns, &plan->habits, &care, plan->seed, 0);
    for (guint i = 0; i < head_start; i++)
        wp_noun_web_click(web);
    return wp_follower_save(follower, 0, error);
}

static gboolean choose_settings(WpSettings *settings, Site *site, GError **error) {
    static const char *const keys[] = {WP_TRIAL_KEYS,
                                       "server.site=",
                                       "crawl.enabled=off",
                                       "rank.method=rules",
                                       "learn.dwell=off", /* there is nothing to read */

                                       "panel.heading=Which is most related?",
                                       "panel.search=Find a noun",
                                       "panel.next=",
                                       "panel.shortcuts="};
    settings->is_trial = TRUE;
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        if (!wp_settings_assign(settings, keys[i], error))
            return FALSE;
    g_autoptr(GError) failure = NULL;
    site->scratch = g_dir_make_tmp("wornpath-nouns-XXXXXX", &failure);
    if (!site->scratch)
        return wp_fail(error, "%s; set TMPDIR to a folder that this user can write", failure->message);
    g_autofree char *db = g_build_filename(site->scratch, "nouns.db", NULL);
    return wp_settings_set(settings, "store.db", db, error);
}

gboolean wp_noun_site_serve(WpCall *call, const WpNounPlan *plan, guint head_start, GError **error) {
    WpSettings *settings = call->settings;
    g_auto(Site) site = {.plan = plan,
                         .mutex = PTHREAD_MUTEX_INITIALIZER,
                         .pages = new_pages(plan->nouns),
                         .chance = g_rand_new_with_seed(plan->seed)};
    wp_serving_hold_signals();
    if (!choose_settings(settings, &site, error))
        return FALSE;
    site.origin = wp_folder_serve_handler(respond, &site, error);
    WpServer *server = site.origin ? wp_server_open(settings, error) : NULL;
    if (!server)
        return FALSE;
    g_autofree char *origin = wp_folder_origin(site.origin);
    if (!wp_serving_aim_at(settings, server, origin, "/", error) ||
        !fill_store(settings, plan, head_start, error)) {
        wp_server_close(server, NULL);
        return FALSE;
    }
    g_message("this store goes when the server stops; to keep it: wornpath backup --db %s FILE",
              settings->store.db);
    return wp_serving_run(call, server, NULL, error);
}
