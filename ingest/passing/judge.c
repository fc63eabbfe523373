#include "ingest/passing/judge.h"

#include <string.h>

#include "core/robots.h"
#include "store/pages/copies.h"
#include "store/pages/sites.h"

#define REMEMBERED_PAGES 16384
#define REMEMBERED_SITES 4096
#define ROBOTS_LIFE G_TIME_SPAN_DAY
#define ROBOTS_RETRY G_TIME_SPAN_HOUR

/* How a page looked when it last passed. A newcomer to a slot costs its owner one more parse. */
typedef struct {
    guint64 page, bytes, content;
    gboolean shows; /* it was a page, without noindex */
} Sighting;

struct WpJudge {
    const WpPassingPlan *plan;
    WpStore *store;
    WpFetcher *fetcher;
    GChecksum *checksum;
    GHashTable *robots_due; /* site id to the monotonic time (gint64 *) of its next robots.txt */
    Sighting sightings[REMEMBERED_PAGES];
};

typedef struct {
    const WpPassingAnswer *answer;
    WpUrl url;
    WpSiteNames names;
    WpSiteId site;
    const WpCopy *stored; /* or NULL */
} Case;

WpJudge *wp_judge_new(const WpPassingPlan *plan, WpStore *store, WpFetcher *fetcher) {
    WpJudge *judge = g_new0(WpJudge, 1);
    judge->plan = plan;
    judge->store = store;
    judge->fetcher = fetcher;
    judge->checksum = g_checksum_new(G_CHECKSUM_MD5); /* it only has to notice change, and is the fastest */
    judge->robots_due = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return judge;
}

void wp_judge_free(WpJudge *judge) {
    g_checksum_free(judge->checksum);
    g_hash_table_unref(judge->robots_due);
    g_free(judge);
}

/* Fingerprints */

static void mix(WpJudge *judge, const char *text) {
    g_checksum_update(judge->checksum, (const guchar *)(text ? text : ""),
                      text ? (gssize)strlen(text) + 1 : 1);
}

static guint64 finish(WpJudge *judge) {
    guint64 digest[2];
    gsize size = sizeof digest;
    g_checksum_get_digest(judge->checksum, (guint8 *)digest, &size);
    g_checksum_reset(judge->checksum);
    return digest[0];
}

static Sighting sight_bytes(WpJudge *judge, const Case *c) {
    Sighting sighting = {0};
    mix(judge, c->url.origin);
    mix(judge, c->url.path);
    sighting.page = finish(judge);
    mix(judge, c->answer->content_type);
    mix(judge, c->answer->robots_tag);
    mix(judge, c->answer->referrer_policy);
    g_checksum_update(judge->checksum, c->answer->body->data, c->answer->body->len);
    sighting.bytes = finish(judge);
    return sighting;
}

/* Nonces and form tokens change a page's bytes every time, but not this. */
static void sight_content(WpJudge *judge, Sighting *sighting, const WpCopy *copy) {
    sighting->shows = copy->kind == WP_COPY_PAGE && !copy->noindex;
    mix(judge, sighting->shows ? "shows" : NULL);
    mix(judge, copy->shortens_referrer ? "shortens" : NULL);
    mix(judge, copy->target);
    mix(judge, copy->title);
    mix(judge, copy->text);
    for (guint i = 0; i < copy->links->len; i++)
        mix(judge, g_array_index(copy->links, WpCopyLink, i).path);
    sighting->content = finish(judge);
}

/* Actions */

static gboolean is_forward(const WpJudge *judge) {
    return judge->plan->site == 0;
}

static gboolean is_shown(const WpCopy *copy) {
    return copy && copy->kind == WP_COPY_PAGE && !copy->noindex;
}

static gboolean put(WpJudge *judge, const Case *c, WpCopy *copy, GError **error) {
    copy->read_at = g_get_real_time() / G_USEC_PER_SEC;
    g_autoptr(GPtrArray) copies = g_ptr_array_new();
    g_ptr_array_add(copies, copy);
    return wp_store_put_copies(judge->store, c->site, copies, error);
}

static void recheck(const WpJudge *judge, const Case *c) {
    if (judge->plan->crawler)
        wp_crawler_recheck(judge->plan->crawler, c->url.path);
}

/* The recheck comes second, or this copy could overwrite its result. */
static gboolean withdraw(WpJudge *judge, const Case *c, WpCopyKind kind, GError **error) {
    g_autoptr(WpCopy) copy = wp_copy_new(c->url.path, kind);
    copy->spelling = g_strdup(c->stored->spelling); /* a later crawl needs it */
    gboolean done = judge->plan->crawler ? wp_store_doubt_copy(judge->store, c->site, c->url.path, error)
                                         : put(judge, c, copy, error);
    recheck(judge, c);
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

static WpCopy *read_body(const WpJudge *judge, const WpPassingAnswer *answer) {
    WpDocument document = {.url = answer->url,
                           .aliases = judge->plan->aliases,
                           .content_type = answer->content_type,
                           .robots_tag = answer->robots_tag,
                           .referrer_policy = answer->referrer_policy,
                           .body = answer->body->data,
                           .length = answer->body->len};
    return wp_page_read(&document, judge->plan->reading);
}

static gboolean judge_page(WpJudge *judge, const Case *c, GError **error) {
    Sighting now = sight_bytes(judge, c);
    Sighting *last = &judge->sightings[now.page % REMEMBERED_PAGES];
    gboolean seen_before = last->page == now.page;
    g_autoptr(WpCopy) copy = NULL;
    if (seen_before && last->bytes == now.bytes)
        now = *last;
    else
        sight_content(judge, &now, copy = read_body(judge, c->answer));

    gboolean agrees =
        c->stored && (c->stored->kind == WP_COPY_PAGE || !now.shows) && is_shown(c->stored) == now.shows;
    if (!agrees || !seen_before || last->content != now.content) {
        if (is_forward(judge)) {
            if (!put(judge, c, copy ? copy : (copy = read_body(judge, c->answer)), error))
                return FALSE;
        } else if (is_shown(c->stored) && !now.shows) {
            if (!withdraw(judge, c, WP_COPY_CLOSED, error))
                return FALSE;
        } else {
            recheck(judge, c);
        }
    }
    *last = now;
    return !is_forward(judge) || refresh_robots(judge, c, error);
}

/* A signed-in reader's page is not read, but that it changed is worth the crawler's look. */
static gboolean judge_unread_page(WpJudge *judge, const Case *c, GError **error) {
    if (is_shown(c->stored) && wp_robots_tag_has(c->answer->robots_tag, "noindex"))
        return withdraw(judge, c, WP_COPY_CLOSED, error);
    recheck(judge, c);
    return TRUE;
}

/* "/dir/" and "/dir/index.html" are one page, yet a server may well answer to only one of them. */
static gboolean misses_by_spelling(const Case *c) {
    guint status = c->answer->status;
    return g_strcmp0(c->url.spelling, c->stored->spelling) != 0 &&
           (status == 404 || (status == 403 && !c->url.spelling));
}

static gboolean judge_status(WpJudge *judge, const Case *c, GError **error) {
    const WpPassingAnswer *answer = c->answer;
    g_autoptr(WpCopy) copy =
        wp_copy_from_status(&c->names, c->url.path, answer->url, answer->status, answer->location);
    if (g_strcmp0(copy->target, copy->path) == 0)
        return TRUE;
    gboolean agrees =
        c->stored && c->stored->kind == copy->kind && g_strcmp0(c->stored->target, copy->target) == 0;
    if (is_forward(judge) && copy->target)
        return (agrees || put(judge, c, copy, error)) && refresh_robots(judge, c, error);

    gboolean is_live =
        c->stored && (c->stored->kind == WP_COPY_PAGE || (is_forward(judge) && c->stored->target));
    if (is_live && !misses_by_spelling(c))
        return withdraw(judge, c, copy->kind == WP_COPY_GONE ? WP_COPY_GONE : WP_COPY_CLOSED, error);
    if (!agrees && (c->stored || copy->target))
        recheck(judge, c);
    return TRUE;
}

/* What a signed-in reader is refused, or where one is sent, says nothing about what a stranger gets. But
 * a members' page that refuses one may no longer be for all of them. */
static gboolean is_telling(const WpJudge *judge, const WpPassingAnswer *answer) {
    guint status = answer->status;
    if (status == 200)
        return (answer->anonymous && answer->body) || judge->plan->crawler ||
               wp_robots_tag_has(answer->robots_tag, "noindex");
    return status == 404 || status == 410 || (status == 403 && judge->plan->crawler) ||
           (answer->anonymous &&
            (status == 401 || status == 403 || status == 451 || wp_status_is_redirect(status)));
}

/* A site's name is stored only together with a page of it. */
static gboolean find_site(WpJudge *judge, Case *c, GError **error) {
    const WpPassingAnswer *answer = c->answer;
    g_autoptr(WpCopy) redirect =
        wp_copy_from_status(&c->names, c->url.path, answer->url, answer->status, answer->location);
    gboolean brings_copy =
        answer->anonymous &&
        (answer->body || (redirect->target && !g_str_equal(redirect->target, c->url.path))) &&
        !wp_path_matches_any(c->url.path, judge->plan->exclude);
    return (brings_copy ? wp_store_ensure_site : wp_store_find_site)(judge->store, c->url.origin, &c->site,
                                                                     error);
}

static gboolean judge_case(WpJudge *judge, Case *c, GError **error) {
    const WpPassingAnswer *answer = c->answer;
    g_autoptr(WpCopy) stored = NULL;
    if ((is_forward(judge) && !find_site(judge, c, error)) ||
        !wp_store_get_copy(judge->store, c->site, c->url.path, &stored, error))
        return FALSE;
    if (!c->site)
        return TRUE;
    c->stored = stored;
    if (wp_path_matches_any(c->url.path, judge->plan->exclude))
        return !stored || stored->kind != WP_COPY_PAGE || withdraw(judge, c, WP_COPY_CLOSED, error);
    if (stored && stored->for_members && answer->anonymous) /* strangers are meant to be refused */
        return TRUE;
    if (answer->status == 403 && !answer->anonymous && !(stored && stored->for_members))
        return TRUE;
    if (answer->status != 200)
        return judge_status(judge, c, error);
    return answer->anonymous && answer->body ? judge_page(judge, c, error)
                                             : judge_unread_page(judge, c, error);
}

gboolean wp_judge_answer(WpJudge *judge, const WpPassingAnswer *answer, GError **error) {
    g_auto(WpUrl) url = {0};
    if (!is_telling(judge, answer) || !wp_url_parse(&url, NULL, answer->url))
        return TRUE;
    Case c = {
        .answer = answer, .url = url, .names = {url.origin, judge->plan->aliases}, .site = judge->plan->site};
    return judge_case(judge, &c, error);
}
