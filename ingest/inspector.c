#include "ingest/inspector.h"

#include <string.h>
#include <xxhash.h>

#include "core/error.h"
#include "core/map/visibility.h"
#include "ingest/lanes.h"
#include "ingest/threads.h"
#include "store/missing.h"
#include "store/pages.h"
#include "store/sites.h"

#define REMEMBERED_PAGES 16384
#define REMEMBERED_SITES 4096
#define ROBOTS_LIFE G_TIME_SPAN_DAY
#define ROBOTS_RETRY G_TIME_SPAN_HOUR
#define ROBOTS_TIMEOUT_SECONDS 5
#define ROBOTS_GRACE_AT_STOP G_TIME_SPAN_SECOND
#define RETRY_PAUSE G_TIME_SPAN_SECOND

/* A response on its way. */
typedef struct {
    WpLaneItem in_lane; /* its lane is the index of its plan */
    WpRelayed response; /* without a URL, the item only tells of an outsider */
    WpUrl url;
    const WpInspectorPlan *plan;
    gint64 offered_at; /* monotonic */

    /* What the parse stage finds. */
    struct {
        gboolean is_listable;
        gboolean has_changed; /* since it was last relayed */
        gboolean is_new;      /* it was not relayed lately, and so counts as changed */
        guint title;          /* its g_str_hash */
        WpCopy *copy;         /* NULL if it needed no parsing */
    } page;                   /* in the body */
    gboolean was_public;
    gboolean refuses_outsider; /* in a way that a rule by client address might */
    WpPageId withheld;

    /* And the store stage. */
    WpSiteId site;
    WpCopy *redirect;     /* what a stranger's redirect to another page of the site makes of this; or NULL */
    const WpCopy *stored; /* or NULL */
} Item;

/* How a page looked when it was last relayed. A newcomer to a slot costs its owner one more parse. */
typedef struct {
    guint64 page, bytes, content;
    guint title;
    gboolean is_listable;
} Look;

/* There are two stages, so that a page can be hidden while the second waits for the store. */
struct WpInspector {
    WpInspectorPlan *plans;
    guint count;
    WpForwardCrawler *forward_crawler; /* or NULL */
    WpLanes *to_parse, *to_store;
    pthread_t parse_thread, store_thread;
    Look looks[REMEMBERED_PAGES];

    WpStore *store;
    GHashTable *robots_due; /* site id to the monotonic time (gint64 *) of its next robots.txt */
    gint64 last_failure;
    pthread_mutex_t lock; /* held while an item is stored; guards the next */
    GHashTable *dropped;  /* host to the monotonic time (gint64 *) of its dropping */
};

static void item_free(Item *item) {
    WpRelayed *response = &item->response;
    g_free(response->url);
    g_free(response->content_type);
    g_free(response->robots_tag);
    g_free(response->referrer_policy);
    g_free(response->refresh);
    g_free(response->location);
    g_clear_pointer(&response->body, g_byte_array_unref);
    wp_url_clear(&item->url);
    wp_copy_free(item->page.copy);
    g_free(item);
}

static WpSiteNames names_of(const WpInspectorPlan *plan, const WpUrl *url) {
    const WpUrl *home = plan->home;
    return (WpSiteNames){home ? home->origin : url->origin, plan->aliases, home ? home->path : NULL,
                         plan->foreign_folders, wp_live_map_session_ids(plan->live_map)};
}

/* Frees an item that does not fit. */
static gboolean pass_to(WpLanes *stage, Item *item) {
    item->in_lane.body = item->response.body;
    item->in_lane.must_fit = item->withheld != 0; /* its page stays hidden until it is stored */
    gboolean fits = wp_lanes_put(stage, &item->in_lane);
    if (!fits)
        item_free(item);
    return fits;
}

static void finish_stage(WpLanes *stage, pthread_t thread) {
    wp_lanes_close(stage);
    pthread_join(thread, NULL);
    for (Item *item = NULL; (item = wp_lanes_take(stage));)
        item_free(item);
    wp_lanes_free(stage);
}

/* The parse stage: all that can be done without the store. A page that has turned private is hidden, or
 * rechecked if only the crawler can tell. */

/* Takes `copy`, and gives it back unless the crawler's probes show it to be a soft 404. */
static WpCopy *unless_missing(const Item *item, WpCopy *copy) {
    WpSiteNames names = names_of(item->plan, &item->url);
    WpCopy *instead = wp_soft_404s_match(wp_live_map_soft_404s(item->plan->live_map), &names, copy);
    if (!instead)
        return copy;
    wp_copy_free(copy);
    return instead;
}

static WpCopy *parse_body(const Item *item) {
    const WpRelayed *response = &item->response;
    WpSiteNames names = names_of(item->plan, &item->url);
    WpDocument document = {.url = response->url,
                           .site = &names,
                           .content_type = response->content_type,
                           .robots_tag = response->robots_tag,
                           .referrer_policy = response->referrer_policy,
                           .refresh = response->refresh,
                           .body = response->body->data,
                           .length = response->body->len};
    return unless_missing(item, wp_page_parse(&document, item->plan->reading));
}

static guint64 mix(guint64 digest, const char *text) {
    return XXH3_64bits_withSeed(text, text ? strlen(text) : 0, digest);
}

/* A comment often tells when or by whom a page was served. Its words are left out, unless they could be
 * markup: what looks like a comment may stand in a script or an attribute. */
static guint64 digest_bytes(const WpRelayed *response) {
    guint64 digest =
        mix(mix(mix(0, response->content_type), response->robots_tag), response->referrer_policy);
    digest = mix(digest, response->refresh);
    const guint8 *rest = response->body->data, *end = rest + response->body->len;
    for (const guint8 *at = rest; at < end && (at = memmem(at, (gsize)(end - at), "<!--", 4));) {
        const guint8 *words = at += 4;
        while (at < end && !strchr("<>\"'", *at))
            at++;
        if (at - words >= 2 && at < end && memcmp(at - 2, "-->", 3) == 0) {
            digest = XXH3_64bits_withSeed(rest, (gsize)(words - rest), digest);
            rest = at - 2;
        }
    }
    return XXH3_64bits_withSeed(rest, (gsize)(end - rest), digest);
}

/* Nonces and form tokens change a page's bytes every time, but not this. */
static guint64 digest_content(const WpCopy *copy) {
    guint64 digest = (guint64)wp_copy_is_listable(copy) * 2 + !!copy->shortens_referrer;
    digest = mix(mix(mix(digest, copy->target), copy->title), copy->text) + copy->next_link;
    digest = mix(digest, copy->description);
    for (guint i = 0; i < copy->links->len; i++)
        digest = mix(digest, g_array_index(copy->links, WpCopyLink, i).path);
    return digest;
}

static void look_at_body(WpInspector *inspector, Item *item) {
    Look now = {.page = mix(mix(0, item->url.origin), item->url.path),
                .bytes = digest_bytes(&item->response)};
    Look *last = &inspector->looks[now.page % REMEMBERED_PAGES];
    if (last->page != now.page || last->bytes != now.bytes) {
        WpCopy *copy = item->page.copy = parse_body(item);
        now.is_listable = wp_copy_is_listable(copy);
        now.title = g_str_hash(copy->title ? copy->title : "");
        now.content = digest_content(copy);
        item->page.is_new = last->page != now.page;
        item->page.has_changed = item->page.is_new || last->content != now.content;
        *last = now;
    }
    item->page.is_listable = last->is_listable;
    item->page.title = last->title;
}

/* "/dir/" and "/dir/index.html" are one page, yet a server may well answer to only one of them. */
static gboolean misses_by_spelling(const Item *item, const WpCopy *stored) {
    const WpRelayed *response = &item->response;
    WpSiteNames names = names_of(item->plan, &item->url);
    g_auto(WpUrl) target = {0};
    if (wp_status_is_redirect(response->status))
        return response->location && wp_site_resolve(&names, &target, response->url, response->location) &&
               g_str_equal(target.origin, item->url.origin) && g_str_equal(target.path, item->url.path);
    return g_strcmp0(item->url.spelling, stored->spelling) != 0 &&
           (response->status == 404 || (response->status == 403 && !item->url.spelling));
}

/* What the response makes of its stored page: WP_COPY_CLOSED or WP_COPY_GONE, or WP_COPY_NONE if that stands.
 * What a signed-in reader is refused, or where one is sent, says nothing about what a stranger gets. But a
 * members' page that refuses one may no longer be for all of them. */
static WpCopyKind withdrawal(const Item *item, const WpCopy *stored) {
    const WpRelayed *response = &item->response;
    guint status = response->status;
    if (!stored || (stored->for_members && response->anonymous) || misses_by_spelling(item, stored))
        return WP_COPY_NONE;
    if (status == 404 || status == 410)
        return WP_COPY_GONE;
    gboolean closes = FALSE;
    if (status == 200)
        closes =
            response->body ? !item->page.is_listable : wp_robots_tag_has(response->robots_tag, "noindex");
    else if (response->anonymous)
        closes = status == 401 || status == 403 || status == 451 || wp_status_is_redirect(status);
    else
        closes = status == 403 && stored->for_members;
    return closes ? WP_COPY_CLOSED : WP_COPY_NONE;
}

/* The crawler cannot check this, so a reader with cookies counts too; but not for a wrong password, nor for a
 * redirect to another of the site's pages, as from a home page to the reader's own. */
static gboolean refuses_outsider(const Item *item, const WpCopy *stored) {
    const WpRelayed *response = &item->response;
    if (!response->to_outsider || stored->for_members || misses_by_spelling(item, stored))
        return FALSE;
    WpSiteNames names = names_of(item->plan, &item->url);
    g_auto(WpUrl) target = {0};
    return withdrawal(item, stored) || response->status == 403 || response->status == 451 ||
           (wp_status_is_redirect(response->status) && response->location &&
            !wp_site_resolve(&names, &target, response->url, response->location));
}

/* FALSE: it holds nothing for the store. */
static gboolean parse_item(WpInspector *inspector, Item *item) {
    const WpInspectorPlan *plan = item->plan;
    const WpRelayed *response = &item->response;
    if (response->body)
        look_at_body(inspector, item);

    const WpPage *page = wp_map_find_exact(wp_live_map_lock(plan->live_map), &item->url);
    const WpCopy stored = {.spelling = page ? page->facts.spelling : item->url.spelling,
                           .for_members = page && page->facts.for_members};
    gboolean withdraws = page && withdrawal(item, &stored);
    item->refuses_outsider = refuses_outsider(item, &stored);
    WpVisibility visibility = page ? wp_visibility_of(page) : WP_VISIBILITY_UNLISTED;
    wp_live_map_unlock(plan->live_map);
    item->was_public = visibility == WP_VISIBILITY_PUBLIC;
    if (withdraws || item->refuses_outsider)
        item->withheld = wp_live_map_withhold(plan->live_map, item->url.origin, item->url.path);

    /* Most readers have a cookie of some kind, so their refusals are mostly the first sign. */
    gboolean is_refusal = response->status != 200;
    gboolean is_expected = visibility == WP_VISIBILITY_MEMBERS && response->anonymous;
    if (is_refusal && !withdraws && !is_expected && visibility != WP_VISIBILITY_UNLISTED) {
        if (plan->crawler)
            wp_crawler_recheck(plan->crawler, item->url.path, TRUE);
        if (plan->forward_crawler)
            wp_forward_crawler_recheck(plan->forward_crawler, &item->url);
    }
    return response->body || is_refusal || plan->crawler || withdraws || item->was_public;
}

static void *run_parse_stage(void *data) {
    WpInspector *inspector = data;
    wp_thread_give_way();
    for (Item *item = NULL; (item = wp_lanes_take(inspector->to_parse));) {
        if (parse_item(inspector, item))
            pass_to(inspector->to_store, item);
        else
            item_free(item);
        wp_lanes_keep_to_cpu_share(inspector->to_parse);
    }
    return NULL;
}

/* The store stage. Its functions fail only when the store does. */

static gboolean is_forward(const Item *item) {
    return !item->plan->home;
}

static gboolean put_copy(WpStore *store, const Item *item, WpCopy *copy, GError **error) {
    copy->read_at = g_get_real_time() / G_USEC_PER_SEC;
    g_autoptr(GPtrArray) copies = g_ptr_array_new();
    g_ptr_array_add(copies, copy);
    return wp_store_put_copies(store, item->site, copies, error);
}

static void recheck(const Item *item) {
    if (item->plan->crawler)
        wp_crawler_recheck(item->plan->crawler, item->url.path, FALSE);
}

static void recheck_if_public(const Item *item) {
    if (item->plan->forward_crawler && item->was_public)
        wp_forward_crawler_recheck(item->plan->forward_crawler, &item->url);
}

/* The recheck comes second, or this copy could overwrite its result. */
static gboolean withdraw(WpStore *store, const Item *item, WpCopyKind kind, GError **error) {
    g_autoptr(WpCopy) copy = wp_copy_new(item->url.path, kind);
    copy->traits.is_no_more = kind == WP_COPY_GONE;
    copy->spelling = g_strdup(item->stored->spelling); /* a later crawl needs it */
    gboolean done = item->plan->crawler ? wp_store_doubt_copy(store, item->site, item->url.path, error)
                                        : put_copy(store, item, copy, error);
    recheck(item);
    if (done)
        recheck_if_public(item);
    return done;
}

static gboolean keep_waiting(void *stage) {
    gint64 time = wp_lanes_closed_at(stage);
    return !time || g_get_monotonic_time() - time < ROBOTS_GRACE_AT_STOP;
}

/* Nothing on a site is public without its home page, so only that makes us ask a site for anything. */
static gboolean refresh_robots(WpInspector *inspector, const Item *item, GError **error) {
    gint64 now = g_get_monotonic_time();
    const gint64 *due = g_hash_table_lookup(inspector->robots_due, GUINT_TO_POINTER(item->site));
    if (due ? now < *due : !g_str_equal(item->url.path, "/"))
        return TRUE;
    WpFetchPlan fetching = item->plan->fetching;
    fetching.timeout = ROBOTS_TIMEOUT_SECONDS;
    fetching.retries = 0; /* so that, with no pace either, it is never postponed */
    fetching.keep_waiting = keep_waiting;
    fetching.waiting_data = inspector->to_store;
    WpFetcher *fetcher = wp_fetcher_new(&fetching);
    WpSiteNames names = names_of(item->plan, &item->url);
    g_autoptr(WpFetched) robots = wp_fetch_robots(fetcher, &names);
    wp_fetcher_free(fetcher);
    gboolean stored =
        !robots->trouble && wp_store_put_robots(inspector->store, item->site,
                                                (const char *)robots->body->data, robots->body->len, error);
    if (!due && g_hash_table_size(inspector->robots_due) >= REMEMBERED_SITES)
        g_hash_table_remove_all(inspector->robots_due);
    gint64 next = now + (stored ? ROBOTS_LIFE : ROBOTS_RETRY);
    g_hash_table_insert(inspector->robots_due, GUINT_TO_POINTER(item->site), g_memdup2(&next, sizeof next));
    return stored || robots->trouble;
}

/* Whether the store lacks what this response says. */
static gboolean is_news(const Item *item) {
    const WpCopy *stored = item->stored;
    if (item->redirect)
        return !stored || stored->kind != item->redirect->kind ||
               g_strcmp0(stored->target, item->redirect->target) != 0;
    if (item->response.body)
        return !stored || item->page.has_changed || wp_copy_is_listable(stored) != item->page.is_listable;
    /* A signed-in reader's page is not read, but that its header changed is worth the crawler's look. */
    if (item->response.status == 200)
        return TRUE;
    WpCopyKind kind = withdrawal(item, stored);
    return stored && kind && kind != stored->kind;
}

/* Not for one that was seen to change: the crawler may be about to store what it has changed back from. */
static gboolean is_as_stored(const Item *item) {
    return item->page.is_new && item->stored && wp_store_digest_copy(item->page.copy) == item->stored->digest;
}

static gboolean keep_copy(WpInspector *inspector, Item *item, GError **error) {
    if (is_news(item)) {
        if (!item->redirect && !item->page.copy)
            item->page.copy = parse_body(item);
        if (!put_copy(inspector->store, item, item->redirect ? item->redirect : item->page.copy, error))
            return FALSE;
    }
    return refresh_robots(inspector, item, error);
}

static gboolean update_page(WpInspector *inspector, Item *item, GError **error) {
    const WpRelayed *response = &item->response;
    const WpCopy *stored = item->stored;
    if (wp_path_matches_any(item->url.path, item->plan->exclude))
        return !stored || stored->kind != WP_COPY_PAGE ||
               withdraw(inspector->store, item, WP_COPY_CLOSED, error);
    if (stored && stored->for_members && response->anonymous) /* strangers are meant to be refused */
        return TRUE;
    if (is_forward(item) && (response->body || item->redirect))
        return keep_copy(inspector, item, error);

    WpCopyKind kind = withdrawal(item, stored);
    if (kind &&
        (response->status == 200 ? wp_copy_is_listable(stored)
                                 : stored->kind == WP_COPY_PAGE || (is_forward(item) && stored->target)))
        return withdraw(inspector->store, item, kind, error);
    if (is_news(item) && !is_as_stored(item))
        recheck(item);
    /* A forward proxy makes no whole rounds, and a signed-in reader would never meet a refusal. */
    if (stored && g_get_real_time() / G_USEC_PER_SEC - stored->read_at >= item->plan->refresh)
        recheck_if_public(item);
    return TRUE;
}

/* Some sites turn an outsider away with status 200, so it must be the page that the crawler was given. */
static gboolean is_proof(const Item *item) {
    return item->response.to_outsider && item->response.body && item->stored && item->stored->title &&
           g_str_hash(item->stored->title) == item->page.title;
}

static gboolean note_outsiders(WpInspector *inspector, const WpInspectorPlan *plan, GError **error) {
    gboolean is_first = FALSE;
    if (!wp_store_note_outsiders(inspector->store, plan->site, &is_first, error))
        return FALSE;
    g_autofree char *to_site =
        inspector->count > 1 ? g_strconcat(" to ", plan->home->origin, plan->home->path, NULL) : g_strdup("");
    if (is_first && plan->address_rules != WP_ADDRESS_RULES_NONE)
        g_message("the first outsider has come%s, so a page is now shown only once an outsider has been "
                  "served it. " WP_ADDRESS_RULES_QUESTION,
                  to_site);
    return TRUE;
}

/* A site's name is stored only together with a page of it. */
static gboolean find_site(WpStore *store, Item *item, GError **error) {
    gboolean brings_copy =
        (item->response.body || item->redirect) && !wp_path_matches_any(item->url.path, item->plan->exclude);
    return (brings_copy ? wp_store_ensure_site : wp_store_find_site)(store, &item->url, &item->site, error);
}

/* Whether a stranger got a page or a redirect, and no soft 404. */
static gboolean works(const Item *item) {
    return item->redirect ? item->redirect->target != NULL : item->response.body && item->page.is_listable;
}

static gboolean store_item(WpInspector *inspector, Item *item, GError **error) {
    const WpRelayed *response = &item->response;
    const char *path = item->url.path;
    if (!response->url)
        return note_outsiders(inspector, item->plan, error);
    WpSiteNames names = names_of(item->plan, &item->url);
    g_autoptr(WpCopy) by_status =
        wp_copy_from_status(&names, path, response->url, response->status, response->location);
    gboolean is_redirect = response->anonymous && by_status->target && !g_str_equal(by_status->target, path);
    if (is_redirect)
        by_status = unless_missing(item, by_status);
    item->redirect = is_redirect ? by_status : NULL;
    item->site = item->plan->site;
    g_autoptr(WpCopy) stored = NULL;
    if ((is_forward(item) && !find_site(inspector->store, item, error)) ||
        !wp_store_get_copy(inspector->store, item->site, path, &stored, error))
        return FALSE;
    item->stored = stored;
    if ((item->refuses_outsider || is_proof(item)) &&
        !wp_store_put_proof(inspector->store, item->site, path, !item->refuses_outsider, error))
        return FALSE;
    if (!stored && item->site && works(item) &&
        !wp_store_note_answered(inspector->store, item->site, path, error))
        return FALSE;
    return !item->site || update_page(inspector, item, error);
}

static gboolean is_dropped_with(void *host, void *time, void *data) {
    const Item *item = data;
    return item->response.url && item->offered_at <= *(const gint64 *)time &&
           wp_url_has_host(item->response.url, host);
}

/* Waits out the store's trouble, since this may be the only sign that a page has turned private. But in
 * forward mode, a late copy could show a page again. */
static gboolean store_with_retries(WpInspector *inspector, Item *item) {
    gboolean may_be_late = !is_forward(item) || item->withheld;
    do {
        g_autoptr(GError) error = NULL;
        pthread_mutex_lock(&inspector->lock);
        gboolean done = (!item->withheld && g_hash_table_find(inspector->dropped, is_dropped_with, item)) ||
                        store_item(inspector, item, &error);
        pthread_mutex_unlock(&inspector->lock);
        if (done)
            return TRUE;
        /* A failing store still takes some items, so only a quiet hour ends an episode. */
        gint64 now = g_get_monotonic_time();
        if (!inspector->last_failure || now - inspector->last_failure > G_TIME_SPAN_HOUR)
            g_warning("passing pages are not being stored: %s", error->message);
        inspector->last_failure = now;
        if (!may_be_late || !g_error_matches(error, WP_ERROR, WP_ERROR_STORE_TROUBLE))
            return FALSE;
        wp_lanes_pause(inspector->to_store, now + RETRY_PAUSE);
    } while (!wp_lanes_closed_at(inspector->to_store));
    return FALSE;
}

static void *run_store_stage(void *data) {
    WpInspector *inspector = data;
    wp_thread_give_way();
    for (Item *item = NULL; (item = wp_lanes_take(inspector->to_store));) {
        gboolean done = store_with_retries(inspector, item);
        if (done)
            wp_live_map_release(item->plan->live_map, item->withheld);
        item_free(item);
        if (!done && wp_lanes_closed_at(inspector->to_store))
            break; /* each of the rest would wait for the same lock */
        wp_lanes_keep_to_cpu_share(inspector->to_store);
    }
    return NULL;
}

/* The inspector */

WpInspector *wp_inspector_start(const WpInspectorPlan *plans, guint count, WpStore *store) {
    WpInspector *inspector = g_new0(WpInspector, 1);
    inspector->plans = g_memdup2(plans, count * sizeof *plans);
    inspector->count = count;
    inspector->forward_crawler = count > 0 ? plans->forward_crawler : NULL;
    inspector->store = store;
    inspector->robots_due = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    inspector->dropped = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    pthread_mutex_init(&inspector->lock, NULL);
    inspector->to_parse = wp_lanes_new(count);
    inspector->to_store = wp_lanes_new(count);
    wp_thread_start(&inspector->parse_thread, "inspect: parse", run_parse_stage, inspector);
    wp_thread_start(&inspector->store_thread, "inspect: store", run_store_stage, inspector);
    return inspector;
}

void wp_inspector_stop(WpInspector *inspector) {
    if (!inspector)
        return;
    finish_stage(inspector->to_parse, inspector->parse_thread);
    finish_stage(inspector->to_store, inspector->store_thread);
    g_hash_table_unref(inspector->robots_due);
    g_hash_table_unref(inspector->dropped);
    pthread_mutex_destroy(&inspector->lock);
    g_free(inspector->plans);
    g_free(inspector);
}

/* Gives the item to the site with the longest folder that holds `url`. */
static gboolean find_plan(const WpInspector *inspector, Item *item, const WpUrl *url) {
    gsize longest = 0;
    for (guint i = 0; inspector && i < inspector->count; i++) {
        WpSiteNames names = names_of(&inspector->plans[i], url);
        if (!g_str_equal(names.origin, url->origin) || !wp_site_has_path(&names, url->path))
            continue;
        gsize length = names.home_path ? wp_path_folder_length(names.home_path) : 1;
        if (length > longest) {
            longest = length;
            item->in_lane.lane = i;
            item->plan = &inspector->plans[i];
        }
    }
    return item->plan != NULL;
}

gboolean wp_inspector_offer(WpInspector *inspector, WpRelayed *response) {
    Item *item = g_new(Item, 1);
    *item = (Item){.response = *response, .offered_at = g_get_monotonic_time()};
    g_free(response);
    if (wp_url_parse(&item->url, NULL, item->response.url) && find_plan(inspector, item, &item->url))
        return pass_to(inspector->to_parse, item);
    item_free(item);
    return FALSE;
}

gboolean wp_inspector_note_outsider(WpInspector *inspector, const WpUrl *home) {
    Item item = {0};
    return find_plan(inspector, &item, home) && pass_to(inspector->to_store, g_memdup2(&item, sizeof item));
}

void wp_inspector_note_view(WpInspector *inspector, const WpUrl *page, const WpUrl *referrer) {
    if (inspector && inspector->forward_crawler)
        wp_forward_crawler_note_view(inspector->forward_crawler, page, referrer);
}

void wp_inspector_drop_host(WpInspector *inspector, const char *host) {
    gint64 now = g_get_monotonic_time();
    pthread_mutex_lock(&inspector->lock);
    g_hash_table_replace(inspector->dropped, g_strdup(host), g_memdup2(&now, sizeof now));
    pthread_mutex_unlock(&inspector->lock);
    if (inspector->forward_crawler)
        wp_forward_crawler_drop_host(inspector->forward_crawler, host);
}
