#include "ingest/passing/judge.h"

#include "ingest/passing/screen.h"
#include "store/pages/copies.h"
#include "store/pages/proofs.h"
#include "store/pages/sites.h"

#define REMEMBERED_SITES 4096
#define ROBOTS_LIFE G_TIME_SPAN_DAY
#define ROBOTS_RETRY G_TIME_SPAN_HOUR

struct WpJudge {
    const WpInspectorPlan *plan;
    WpStore *store;
    WpFetcher *fetcher;
    GHashTable *robots_due; /* site id to the monotonic time (gint64 *) of its next robots.txt */
};

typedef struct {
    WpRelayed *answer;
    WpUrl url;
    WpSiteNames names;
    WpSiteId site;
    WpCopy *redirect;     /* what a stranger's redirect to another page of the site makes of this; or NULL */
    const WpCopy *stored; /* or NULL */
} Case;

WpJudge *wp_judge_new(const WpInspectorPlan *plan, WpStore *store, WpFetcher *fetcher) {
    WpJudge *judge = g_new(WpJudge, 1);
    *judge = (WpJudge){plan, store, fetcher, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return judge;
}

void wp_judge_free(WpJudge *judge) {
    g_hash_table_unref(judge->robots_due);
    g_free(judge);
}

/* Actions */

static gboolean is_forward(const WpJudge *judge) {
    return judge->plan->site == 0;
}

static gboolean put(WpJudge *judge, const Case *c, WpCopy *copy, GError **error) {
    copy->read_at = g_get_real_time() / G_USEC_PER_SEC;
    g_autoptr(GPtrArray) copies = g_ptr_array_new();
    g_ptr_array_add(copies, copy);
    return wp_store_put_copies(judge->store, c->site, copies, error);
}

static void recheck(const WpJudge *judge, const Case *c) {
    if (judge->plan->crawler)
        wp_crawler_recheck(judge->plan->crawler, c->url.path, FALSE);
}

static void recheck_if_public(const WpJudge *judge, const Case *c) {
    if (judge->plan->forward_crawler && c->answer->was_public)
        wp_forward_crawler_recheck(judge->plan->forward_crawler, &c->url);
}

/* The recheck comes second, or this copy could overwrite its result. */
static gboolean withdraw(WpJudge *judge, const Case *c, WpCopyKind kind, GError **error) {
    g_autoptr(WpCopy) copy = wp_copy_new(c->url.path, kind);
    copy->spelling = g_strdup(c->stored->spelling); /* a later crawl needs it */
    gboolean done = judge->plan->crawler ? wp_store_doubt_copy(judge->store, c->site, c->url.path, error)
                                         : put(judge, c, copy, error);
    recheck(judge, c);
    if (done)
        recheck_if_public(judge, c);
    return done;
}

/* Nothing on a site is public without its home page, so only that makes us ask a site for anything. */
static gboolean refresh_robots(WpJudge *judge, const Case *c, GError **error) {
    gint64 now = g_get_monotonic_time();
    const gint64 *due = g_hash_table_lookup(judge->robots_due, GUINT_TO_POINTER(c->site));
    if (due ? now < *due : !g_str_equal(c->url.path, "/"))
        return TRUE;
    g_autoptr(WpFetched) robots = wp_fetch_robots(judge->fetcher, &c->names);
    gboolean stored =
        !robots->trouble && wp_store_put_robots(judge->store, c->site, (const char *)robots->body->data,
                                                robots->body->len, error);
    if (!due && g_hash_table_size(judge->robots_due) >= REMEMBERED_SITES)
        g_hash_table_remove_all(judge->robots_due);
    gint64 next = now + (stored ? ROBOTS_LIFE : ROBOTS_RETRY);
    g_hash_table_insert(judge->robots_due, GUINT_TO_POINTER(c->site), g_memdup2(&next, sizeof next));
    return stored || robots->trouble;
}

/* Verdicts */

/* Whether the store lacks what this answer says. */
static gboolean is_news(const Case *c) {
    const WpRelayed *answer = c->answer;
    const WpCopy *stored = c->stored;
    if (c->redirect)
        return !stored || stored->kind != c->redirect->kind ||
               g_strcmp0(stored->target, c->redirect->target) != 0;
    if (answer->body)
        return !stored || answer->page.has_changed || wp_copy_is_listable(stored) != answer->page.is_listable;
    /* A signed-in reader's page is not read, but that its header changed is worth the crawler's look. */
    if (answer->status == 200)
        return TRUE;
    WpCopyKind kind = stored ? wp_answer_withdrawal(answer, &c->url, stored) : WP_COPY_NONE;
    return kind && kind != stored->kind;
}

static gboolean keep_copy(WpJudge *judge, const Case *c, GError **error) {
    WpRelayed *answer = c->answer;
    if (is_news(c)) {
        if (!c->redirect && !answer->page.copy)
            answer->page.copy = wp_answer_read(answer, judge->plan);
        if (!put(judge, c, c->redirect ? c->redirect : answer->page.copy, error))
            return FALSE;
    }
    return refresh_robots(judge, c, error);
}

static gboolean judge_case(WpJudge *judge, const Case *c, GError **error) {
    const WpRelayed *answer = c->answer;
    const WpCopy *stored = c->stored;
    if (wp_path_matches_any(c->url.path, judge->plan->exclude))
        return !stored || stored->kind != WP_COPY_PAGE || withdraw(judge, c, WP_COPY_CLOSED, error);
    if (stored && stored->for_members && answer->anonymous) /* strangers are meant to be refused */
        return TRUE;
    if (is_forward(judge) && (answer->body || c->redirect))
        return keep_copy(judge, c, error);

    WpCopyKind kind = stored ? wp_answer_withdrawal(answer, &c->url, stored) : WP_COPY_NONE;
    if (kind &&
        (answer->status == 200 ? wp_copy_is_listable(stored)
                               : stored->kind == WP_COPY_PAGE || (is_forward(judge) && stored->target)))
        return withdraw(judge, c, kind, error);
    if (is_news(c))
        recheck(judge, c);
    /* A forward proxy makes no whole rounds, and a signed-in reader would never meet a refusal. */
    if (stored && g_get_real_time() / G_USEC_PER_SEC - stored->read_at >= judge->plan->refresh)
        recheck_if_public(judge, c);
    return TRUE;
}

/* Some sites turn an outsider away with status 200, so the page must be the one that the crawler was given.
 */
static gboolean is_proof(const Case *c) {
    const WpRelayed *answer = c->answer;
    return answer->to_outsider && answer->body && c->stored && c->stored->title &&
           g_str_hash(c->stored->title) == answer->page.title;
}

static gboolean note_outsiders(WpJudge *judge, GError **error) {
    gboolean is_first = FALSE;
    if (!wp_store_note_outsiders(judge->store, judge->plan->site, &is_first, error))
        return FALSE;
    if (is_first && judge->plan->address_rules != WP_ADDRESS_RULES_NONE)
        g_message("the first outsider has come, so a page is now shown only once an outsider has been served "
                  "it. " WP_ADDRESS_RULES_QUESTION);
    return TRUE;
}

/* A site's name is stored only together with a page of it. */
static gboolean find_site(WpJudge *judge, Case *c, GError **error) {
    gboolean brings_copy =
        (c->answer->body || c->redirect) && !wp_path_matches_any(c->url.path, judge->plan->exclude);
    return (brings_copy ? wp_store_ensure_site : wp_store_find_site)(judge->store, c->url.origin, &c->site,
                                                                     error);
}

gboolean wp_judge_answer(WpJudge *judge, WpRelayed *answer, GError **error) {
    g_auto(WpUrl) url = {0};
    if (!answer->url)
        return note_outsiders(judge, error);
    if (!wp_url_parse(&url, NULL, answer->url))
        return TRUE;
    Case c = {
        .answer = answer, .url = url, .names = {url.origin, judge->plan->aliases}, .site = judge->plan->site};
    g_autoptr(WpCopy) by_status =
        wp_copy_from_status(&c.names, url.path, answer->url, answer->status, answer->location);
    if (answer->anonymous && by_status->target && !g_str_equal(by_status->target, url.path))
        c.redirect = by_status;
    g_autoptr(WpCopy) stored = NULL;
    if ((is_forward(judge) && !find_site(judge, &c, error)) ||
        !wp_store_get_copy(judge->store, c.site, url.path, &stored, error))
        return FALSE;
    c.stored = stored;
    if ((answer->refuses_outsider || is_proof(&c)) &&
        !wp_store_put_proof(judge->store, c.site, url.path, !answer->refuses_outsider, error))
        return FALSE;
    return !c.site || judge_case(judge, &c, error);
}
