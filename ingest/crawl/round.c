#include "ingest/crawl/round.h"

#include <string.h>

#include "core/error.h"
#include "core/never_stored.h"
#include "core/version.h"
#include "ingest/crawl/frontier.h"
#include "ingest/crawl/page_fetch.h"
#include "ingest/crawl/sitemap.h"
#include "store/pages/forgetting.h"
#include "store/pages/sites.h"

#define MAX_SITEMAP_FILES 1000
#define FAILURES_BEFORE_DOUBT 5

typedef enum {
    STAGE_HOME,
    STAGE_SITEMAPS,
    STAGE_PAGES,
    STAGE_SWEPT,
} Stage;

struct WpRound {
    const WpCrawlTools *tools;
    const WpCrawlPlan *plan;
    WpRobots *robots;
    WpFrontier *frontier;
    Stage stage;
    WpCrawlCounts counts;
    gint64 fresh_since, oldest_reading;
    gboolean sitemap_in_doubt; /* one could not be read, so an unreached page may still be in it */
    gboolean was_read_before;
    guint failures_in_a_row, member_pages;
    guint asked_to_leave; /* for this many seconds */
    char *home_path;      /* where the home page's redirects have led so far */
    char *home_complaint; /* why that is no page */
};

/* Bounds */

static gboolean is_inside(const WpRound *round, const char *path) {
    const char *home = round->plan->home->path;
    return strncmp(path, home, wp_path_folder_length(home)) == 0;
}

static gboolean is_excluded(const WpRound *round, const char *path) {
    return wp_path_matches_any(path, (const char *const *)round->plan->settings->exclude);
}

static gboolean is_barred(const WpRound *round, const char *path) {
    return wp_path_is_barred(path, round->robots, (const char *const *)round->plan->settings->exclude);
}

static gboolean may_read(const WpRound *round, const char *path, const char *spelling) {
    return is_inside(round, path) && !is_barred(round, path) && !wp_path_is_never_stored(path) &&
           (!is_barred(round, spelling) || g_str_equal(path, round->plan->home->path));
}

static gboolean is_for_members(const WpRound *round, const char *path) {
    return wp_path_has_any_prefix(path, round->plan->members.prefixes);
}

/* Signed in, a query may well be an action, so only the sitemap or the owner can vouch for one. */
static gboolean may_follow(const WpRound *round, const char *path) {
    return !is_for_members(round, path) || !strchr(path, '?') ||
           wp_path_matches_any(path, round->plan->members.queries);
}

static void queue(WpRound *round, const WpStop *stop, gboolean soon) {
    gboolean known = wp_frontier_has(round->frontier, stop->path);
    if (!known && (!may_read(round, stop->path, stop->spelling) || wp_path_names_a_file(stop->path)))
        round->counts.skipped += wp_frontier_decline(round->frontier, stop->path);
    else if (!wp_frontier_add(round->frontier, stop, soon))
        round->counts.over_limit += wp_frontier_decline(round->frontier, stop->path);
}

/* Why a site gives no page */

static char *describe_trouble(const WpRound *round, const char *path, const WpFetched *answer) {
    const char *cure = answer->bad_certificate
                           ? "check its certificate, or name its authority in origin.ca_file"
                       : answer->status ? "check the site, and try again later"
                                        : "check the address, and that the site is up";
    const char *via = round->plan->via;
    return g_strdup_printf("cannot read %s%s%s%s: %s; %s", round->tools->site.origin, path,
                           via ? " from " : "", via ? via : "", answer->trouble, cure);
}

/* Without its query, which may hold a secret and differs every time. */
static char *redirect_destination(const char *url, const char *location) {
    g_auto(WpUrl) target = {0};
    if (!location || !wp_url_parse(&target, url, location))
        return g_strdup("an address that is not http(s)");
    return g_strdup_printf("%s%.*s", target.origin, (int)strcspn(target.path, "?"), target.path);
}

static char *describe_answer(const WpRound *round, const char *path, const WpFetched *answer) {
    g_autofree char *url = g_strconcat(round->tools->site.origin, path, NULL);
    if (answer->trouble)
        return describe_trouble(round, path, answer);
    if (wp_status_is_redirect(answer->status)) {
        g_autofree char *destination = redirect_destination(url, answer->location);
        return g_strdup_printf("%s redirects to %s; give that address if the site is there, or else one that "
                               "a stranger can read",
                               url, destination);
    }
    if (answer->status == 401 || answer->status == 403)
        return g_strdup_printf("%s answers a stranger with status %u; give an address that needs no sign-in",
                               url, answer->status);
    if (answer->status == 200)
        return g_strdup_printf("%s is not an HTML page; give the address of the site's home page", url);
    return g_strdup_printf("%s answers with status %u; give the address of the site's home page", url,
                           answer->status);
}

static void note_home_answer(WpRound *round, const WpPageResult *result) {
    g_free(round->home_complaint);
    round->home_complaint = describe_answer(round, round->home_path, result->answer);
    if (result->copy && result->copy->kind != WP_COPY_PAGE && result->copy->target) {
        g_free(round->home_path);
        round->home_path = g_strdup(result->copy->target);
    }
}

gboolean wp_round_check_outcome(const WpRound *round, GError **error) {
    const char *origin = round->tools->site.origin, *path = round->home_path;
    if (round->counts.pages + round->counts.unchanged > 0)
        return TRUE;
    if (!wp_robots_allow(round->robots, path))
        return wp_fail(error,
                       "%s/robots.txt bars us from %s; allow it there for \"User-agent: " WP_AGENT_NAME "\"",
                       origin, path);
    if (is_excluded(round, path))
        return wp_fail(error, "crawl.exclude matches the home page %s%s; narrow its patterns", origin, path);
    if (round->home_complaint)
        return wp_fail(error, "%s", round->home_complaint);
    return wp_fail(error, "%s%s is no address that the crawler reads; give the site's home page", origin,
                   path);
}

/* Pages */

static void follow(WpRound *round, const WpStop *from, const WpCopy *copy, gboolean soon) {
    if (copy->target && may_follow(round, copy->target))
        queue(round,
              &(WpStop){.path = copy->target,
                        .spelling = copy->target_spelling,
                        .depth = from->depth,
                        .redirects = from->redirects + 1},
              soon);
    for (guint i = 0; i < copy->links->len; i++) {
        const WpCopyLink *link = &g_array_index(copy->links, WpCopyLink, i);
        if (may_follow(round, link->path))
            queue(round, &(WpStop){.path = link->path, .spelling = link->spelling, .depth = from->depth + 1},
                  soon);
    }
}

static void count_copy(WpRound *round, const WpCopy *copy, gboolean is_new) {
    round->member_pages += copy->kind == WP_COPY_PAGE && copy->for_members && !copy->noindex;
    if (copy->kind == WP_COPY_PAGE)
        (*(is_new ? &round->counts.pages : &round->counts.unchanged))++;
    else
        (*(copy->target ? &round->counts.redirects : &round->counts.skipped))++;
}

static void note_trouble(WpRound *round, const WpFetched *answer) {
    round->failures_in_a_row = answer->trouble ? round->failures_in_a_row + 1 : 0;
    if (answer->retry_after > WP_FETCH_PATIENCE_SECONDS)
        round->asked_to_leave = answer->retry_after;
}

static void read_stop(WpRound *round, WpStop *stop, const WpCopy *stored, gboolean is_recheck) {
    const WpCrawlTools *tools = round->tools;
    WpPageSource source = {tools->fetcher, &tools->site, round->robots, round->plan->reading};
    gboolean for_members = is_for_members(round, stop->path);
    gboolean conditional = !is_recheck && stored && stored->for_members == for_members;
    g_auto(WpPageResult) result = wp_page_fetch(&source, stop->path, stop->spelling, stored, conditional);
    if (result.copy)
        result.copy->for_members = for_members;
    note_trouble(round, result.answer);
    if (g_str_equal(stop->path, round->home_path))
        note_home_answer(round, &result);

    /* A page that fails for now keeps its copy, and the pages behind it stay within reach. */
    const WpCopy *current = result.copy ? result.copy : stored;
    gboolean failed = result.answer->trouble || !current;
    stop->missed = failed || (current->kind != WP_COPY_PAGE && !current->target);
    if (failed)
        round->counts.failed++;
    else
        count_copy(round, current, result.copy != NULL);
    if (current)
        follow(round, stop, current, is_recheck);

    if (result.copy)
        wp_batch_put(tools->batch, g_steal_pointer(&result.copy));
    else if (!failed)
        wp_batch_confirm(tools->batch, stop->path);
}

static void visit(WpRound *round, WpStop *stop) {
    g_autoptr(WpCopy) stored = wp_batch_get(round->tools->batch, stop->path);
    /* A closed copy may only mean that the page was excluded or out of reach. */
    if (!stored || stored->read_at < round->fresh_since || stored->kind == WP_COPY_CLOSED ||
        stored->kind == WP_COPY_DOUBTED || stop->missed ||
        stored->for_members != is_for_members(round, stop->path)) {
        read_stop(round, stop, stored, FALSE);
        return;
    }
    round->oldest_reading = MIN(round->oldest_reading, stored->read_at);
    count_copy(round, stored, FALSE);
    follow(round, stop, stored, FALSE);
}

gboolean wp_round_recheck(WpRound *round, const char *path) {
    if (!may_read(round, path, NULL))
        return FALSE;
    g_autoptr(WpCopy) stored = wp_batch_get(round->tools->batch, path);
    if (!may_follow(round, path) && !wp_frontier_has(round->frontier, path))
        return FALSE;
    if (stored || wp_path_has_any_prefix(path, round->plan->open_prefixes))
        wp_frontier_add(round->frontier, &(WpStop){.path = (char *)path}, TRUE);
    WpStop *stop = wp_frontier_take(round->frontier, path);
    if (!stop && !stored)
        return FALSE;
    WpStop past_the_limits = {.path = (char *)path};
    read_stop(round, stop ? stop : &past_the_limits, stored, TRUE);
    return TRUE;
}

/* Sitemaps */

static void add_sitemap_file(WpRound *round, GPtrArray *files, const char *address) {
    g_auto(WpUrl) url = {0};
    if (files->len < MAX_SITEMAP_FILES &&
        wp_site_resolve(&round->tools->site, &url, round->tools->site.origin, address) &&
        !is_barred(round, url.path) && !g_ptr_array_find_with_equal_func(files, url.path, g_str_equal, NULL))
        g_ptr_array_add(files, g_steal_pointer(&url.path));
}

static void add_sitemap_entry(WpRound *round, GHashTable *entries, const char *address) {
    g_auto(WpUrl) url = {0};
    if (!wp_site_resolve(&round->tools->site, &url, round->tools->site.origin, address))
        return;
    queue(round, &(WpStop){.path = url.path, .spelling = url.spelling}, FALSE);
    if (wp_frontier_has(round->frontier, url.path))
        g_hash_table_add(entries, g_steal_pointer(&url.path));
}

/* FALSE: it cannot be read for now. */
static gboolean read_sitemap_file(WpRound *round, const char *path, GPtrArray *files, GHashTable *entries) {
    g_autoptr(WpFetched) answer =
        wp_fetch_file(round->tools->fetcher, &round->tools->site, path, WP_SITEMAP_MAX_BYTES);
    note_trouble(round, answer);
    if (!answer->body)
        return !answer->trouble;
    g_autoptr(WpSitemap) sitemap = wp_sitemap_parse(answer->body->data, answer->body->len);
    for (guint i = 0; i < sitemap->addresses->len; i++) {
        if (sitemap->is_index)
            add_sitemap_file(round, files, sitemap->addresses->pdata[i]);
        else
            add_sitemap_entry(round, entries, sitemap->addresses->pdata[i]);
    }
    return TRUE;
}

static gboolean read_sitemaps(WpRound *round, GError **error) {
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    const char *home = round->plan->home->path;
    g_autofree char *in_folder = g_strdup_printf("%.*ssitemap.xml", (int)wp_path_folder_length(home), home);
    for (const char *const *address = wp_robots_sitemaps(round->robots); *address; address++)
        add_sitemap_file(round, files, *address);
    guint first_guess = files->len;
    add_sitemap_file(round, files, in_folder);
    add_sitemap_file(round, files, "/sitemap.xml");
    guint after_guesses = files->len;

    g_autoptr(GHashTable) entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    gboolean guess_failed = FALSE;
    for (guint i = 0; i < files->len; i++) {
        gboolean site_is_up = !round->asked_to_leave && round->failures_in_a_row < FAILURES_BEFORE_DOUBT;
        if (site_is_up && read_sitemap_file(round, files->pdata[i], files, entries))
            continue;
        if (i >= first_guess && i < after_guesses)
            guess_failed = TRUE;
        else
            round->sitemap_in_doubt = TRUE;
    }
    /* Some sites answer any unknown address with a 500, so a guess counts only if nothing else was found. */
    round->sitemap_in_doubt |= guess_failed && g_hash_table_size(entries) == 0;
    if (round->sitemap_in_doubt && round->was_read_before)
        return TRUE; /* the stored set is nearer the truth than a part of the new one */

    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, entries);
    for (void *path = NULL; g_hash_table_iter_next(&iterator, &path, NULL);)
        g_ptr_array_add(paths, path);
    return wp_store_put_sitemap(round->tools->store, round->plan->site, paths, error);
}

/* Stored pages that this round does not read */

static GPtrArray *stored_pages(WpRound *round, GError **error) {
    wp_batch_flush(round->tools->batch);
    return wp_store_list_copies_before(round->tools->store, round->plan->site, G_MAXINT64, error);
}

static gboolean close_barred_pages(WpRound *round, GError **error) {
    g_autoptr(GPtrArray) paths = stored_pages(round, error);
    round->was_read_before = paths && paths->len > 0;
    for (guint i = 0; paths && i < paths->len; i++)
        if (is_barred(round, paths->pdata[i]))
            wp_batch_put(round->tools->batch, wp_copy_new(paths->pdata[i], WP_COPY_CLOSED));
    return paths != NULL;
}

static gboolean sweep_unreached_pages(WpRound *round, GError **error) {
    if (round->counts.failed > 0 && round->counts.pages + round->counts.unchanged == 0)
        return TRUE; /* an outage, which says nothing about any page */
    g_autoptr(GPtrArray) paths = stored_pages(round, error);
    for (guint i = 0; paths && i < paths->len; i++) {
        char *path = paths->pdata[i];
        if (round->sitemap_in_doubt ||
            (wp_path_has_any_prefix(path, round->plan->open_prefixes) && may_follow(round, path)))
            queue(round, &(WpStop){.path = path}, FALSE);
    }
    if (wp_frontier_waiting(round->frontier) > 0) {
        round->stage = STAGE_PAGES; /* they may lead to more of the rest */
        return TRUE;
    }
    for (guint i = 0; paths && i < paths->len; i++)
        if (!wp_frontier_has(round->frontier, paths->pdata[i]))
            wp_batch_put(round->tools->batch, wp_copy_new(paths->pdata[i], WP_COPY_CLOSED));
    wp_batch_flush(round->tools->batch);
    return paths && wp_store_drop_orphans(round->tools->store, round->plan->site, error);
}

/* The round */

static WpFetched *fetch_robots(WpRound *round, GError **error) {
    g_autoptr(WpFetched) answer = wp_fetch_robots(round->tools->fetcher, &round->tools->site);
    if (!answer->trouble)
        return g_steal_pointer(&answer);
    g_autofree char *message = describe_trouble(round, "/robots.txt", answer);
    g_set_error_literal(error, WP_ERROR, WP_ERROR_FAILED, message);
    return NULL;
}

static void keep_pace(const WpRound *round) {
    if (round->tools->polite)
        wp_fetcher_keep_pace(round->tools->fetcher, round->plan->settings->rate, round->robots);
}

WpRound *wp_round_begin(const WpCrawlTools *tools, gint64 fresh_since, GError **error) {
    const WpCrawlPlan *plan = tools->plan;
    g_autoptr(WpRound) round = g_new(WpRound, 1);
    *round = (WpRound){.tools = tools,
                       .plan = plan,
                       .frontier = wp_frontier_new(plan->settings),
                       .fresh_since = fresh_since,
                       .oldest_reading = g_get_real_time() / G_USEC_PER_SEC,
                       .home_path = g_strdup(plan->home->path)};
    keep_pace(round);
    g_autoptr(WpFetched) answer = fetch_robots(round, error);
    if (!answer)
        return NULL;
    const char *text = (const char *)answer->body->data;
    round->robots = wp_robots_parse(text, answer->body->len);
    keep_pace(round);
    if (!wp_store_put_robots(tools->store, plan->site, text, answer->body->len, error) ||
        !close_barred_pages(round, error))
        return NULL;
    queue(round, &(WpStop){.path = plan->home->path, .spelling = plan->home->spelling}, FALSE);
    for (const char *const *prefix = plan->members.prefixes; prefix && *prefix; prefix++)
        queue(round, &(WpStop){.path = (char *)*prefix}, FALSE); /* no public page need link to them */
    return g_steal_pointer(&round);
}

void wp_round_free(WpRound *round) {
    if (!round)
        return;
    wp_robots_free(round->robots);
    wp_frontier_free(round->frontier);
    g_free(round->home_path);
    g_free(round->home_complaint);
    g_free(round);
}

static gboolean check_site_is_up(WpRound *round, GError **error) {
    if (round->asked_to_leave)
        return wp_fail(error, "%s asks us to stay away for %u seconds; try again then, or lower crawl.rate",
                       round->tools->site.origin, round->asked_to_leave);
    if (round->failures_in_a_row < FAILURES_BEFORE_DOUBT)
        return TRUE;
    /* Either the site is down, or just one part of it. */
    round->failures_in_a_row = 0;
    g_autoptr(WpFetched) answer = fetch_robots(round, error);
    return answer != NULL;
}

gboolean wp_round_step(WpRound *round, GError **error) {
    if (round->stage == STAGE_SITEMAPS) {
        round->stage = STAGE_PAGES;
        return read_sitemaps(round, error) && check_site_is_up(round, error);
    }
    WpStop *stop = wp_frontier_next(round->frontier);
    if (stop)
        visit(round, stop);
    if (round->stage == STAGE_HOME) {
        round->stage = STAGE_SITEMAPS;
    } else if (!stop && round->stage == STAGE_PAGES) {
        round->stage = STAGE_SWEPT;
        if (round->plan->members.prefixes && *round->plan->members.prefixes && round->member_pages == 0)
            g_warning("the crawler was given no page under members.prefixes; renew members.credential");
        return sweep_unreached_pages(round, error);
    }
    return check_site_is_up(round, error);
}

gboolean wp_round_has_work(const WpRound *round) {
    return round->stage != STAGE_SWEPT || wp_frontier_waiting(round->frontier) > 0;
}

WpCrawlCounts wp_round_counts(const WpRound *round) {
    WpCrawlCounts counts = round->counts;
    counts.waiting = wp_frontier_waiting(round->frontier);
    return counts;
}

gint64 wp_round_oldest_reading(const WpRound *round) {
    return round->oldest_reading;
}
