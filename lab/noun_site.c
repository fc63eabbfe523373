#include "lab/noun_site.h"

#include <pthread.h>

#include "core/error.h"
#include "store/pages.h"
#include "store/sites.h"
#include "templates/template.h"

struct WpNounSite {
    const WpNounPlan *plan;
    WpTemplate *template;
    GString *styles;
    char *words;
    pthread_mutex_t mutex; /* guards the next */
    GRand *random;
};

static int alphabetically(const void *left, const void *right) {
    return g_ascii_strcasecmp(*(const char *const *)left, *(const char *const *)right);
}

WpNounSite *wp_noun_site_new(const WpNounPlan *plan) {
    static const char *const slots[] = {"noun", "typed", "complaint", "words", "styles", NULL};
    g_autoptr(GString) source = wp_source_compact("nouns/page.html");
    g_autoptr(GString) own_styles = wp_source_compact("nouns/page.css");
    guint count = wp_associations_count(plan->nouns);
    g_autofree const char **words = g_new0(const char *, count + 1);
    for (guint noun = 0; noun < count; noun++)
        words[noun] = wp_associations_word(plan->nouns, noun);
    qsort(words, count, sizeof *words, alphabetically);
    WpNounSite *site = g_new(WpNounSite, 1);
    *site = (WpNounSite){.plan = plan,
                         .template = wp_template_new(source->str, slots),
                         .styles = g_string_append(wp_source_compact("page.css"), own_styles->str),
                         .words = g_strjoinv(", ", (char **)words),
                         .mutex = PTHREAD_MUTEX_INITIALIZER,
                         .random = g_rand_new_with_seed(plan->seed)};
    return site;
}

void wp_noun_site_free(WpNounSite *site) {
    wp_template_free(site->template);
    g_string_free(site->styles, TRUE);
    g_free(site->words);
    g_rand_free(site->random);
    g_free(site);
}

/* Without a noun, it is the page that refuses the `typed` clue words. */
static WpPlainResponse send_page(const WpNounSite *site, const char *noun, const char *typed,
                                 const char *complaint) {
    const char *values[] = {noun, typed, complaint, site->words, site->styles->str};
    GString *page = g_string_new("");
    wp_template_fill(site->template, page, &(WpFilling){.values = values});
    return (WpPlainResponse){noun ? 200 : 404, wp_reply_new("text/html; charset=utf-8", "no-cache", page)};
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
static WpPlainResponse send_to_search(const WpNounSite *site, const char *query) {
    g_autofree char *typed = typed_words(query);
    g_autoptr(GError) error = NULL;
    WpNounClues clues;
    if (!wp_noun_clues_read(site->plan->nouns, typed ? typed : "", &clues, NULL, &error))
        return send_page(site, NULL, typed, error->message);
    g_autoptr(GString) location = g_string_new("/_wornpath/search?method=");
    g_string_append(location, site->plan->search == WP_SEARCH_AGENT ? "agent" : "spread");
    for (guint i = 0; i < clues.count; i++) {
        g_autofree char *path = wp_noun_path(clues.nouns[i]);
        g_string_append_printf(location, "&page=%s", path);
    }
    return send_onward(location->str);
}

WpPlainResponse wp_noun_site_respond(void *data, const WpPlainRequest *request) {
    WpNounSite *site = data;
    const char *path = request->path;
    const WpAssociations *nouns = site->plan->nouns;
    guint noun;
    if (wp_noun_at(nouns, path, &noun))
        return send_page(site, wp_associations_word(nouns, noun), NULL, NULL);
    if (g_str_equal(path, "/clues"))
        return send_to_search(site, request->query);
    if (!g_str_equal(path, "/"))
        return (WpPlainResponse){404, wp_reply_line("No noun has this page.")};
    pthread_mutex_lock(&site->mutex);
    g_autofree char *start =
        wp_noun_path((guint)g_rand_int_range(site->random, 0, (gint32)wp_associations_count(nouns)));
    pthread_mutex_unlock(&site->mutex);
    return send_onward(start);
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
           wp_store_declare_site(store, &home, WP_DECLARE_CONTINUING, &site, error) &&
           wp_store_put_copies(store, site, copies, error);
}

/* Random links are no event of the log, so they go into the store as its first checkpoint. */
gboolean wp_noun_site_fill_store(const WpSettings *settings, const WpNounPlan *plan, guint head_start,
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
