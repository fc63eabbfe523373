#include "ingest/passing/screen.h"

#include <string.h>
#include <xxhash.h>

#define REMEMBERED_PAGES 16384

/* How a page looked when it last passed. A newcomer to a slot costs its owner one more parse. */
typedef struct {
    guint64 page, bytes, content;
    guint title;
    gboolean is_listable;
} Look;

struct WpScreen {
    const WpInspectorPlan *plan;
    Look looks[REMEMBERED_PAGES];
};

WpScreen *wp_screen_new(const WpInspectorPlan *plan) {
    WpScreen *screen = g_new0(WpScreen, 1);
    screen->plan = plan;
    return screen;
}

void wp_screen_free(WpScreen *screen) {
    g_free(screen);
}

WpCopy *wp_answer_read(const WpRelayed *answer, const WpInspectorPlan *plan) {
    WpDocument document = {.url = answer->url,
                           .aliases = plan->aliases,
                           .content_type = answer->content_type,
                           .robots_tag = answer->robots_tag,
                           .referrer_policy = answer->referrer_policy,
                           .body = answer->body->data,
                           .length = answer->body->len};
    return wp_page_read(&document, plan->reading);
}

static guint64 mix(guint64 digest, const char *text) {
    return XXH3_64bits_withSeed(text, text ? strlen(text) : 0, digest);
}

static guint64 digest_bytes(const WpRelayed *answer) {
    guint64 head = mix(mix(mix(0, answer->content_type), answer->robots_tag), answer->referrer_policy);
    return XXH3_64bits_withSeed(answer->body->data, answer->body->len, head);
}

/* Nonces and form tokens change a page's bytes every time, but not this. */
static guint64 digest_content(const WpCopy *copy) {
    guint64 digest = (guint64)wp_copy_is_listable(copy) * 2 + !!copy->shortens_referrer;
    digest = mix(mix(mix(digest, copy->target), copy->title), copy->text);
    for (guint i = 0; i < copy->links->len; i++)
        digest = mix(digest, g_array_index(copy->links, WpCopyLink, i).path);
    return digest;
}

static void look_at_body(WpScreen *screen, WpRelayed *answer, const WpUrl *url) {
    Look now = {.page = mix(mix(0, url->origin), url->path), .bytes = digest_bytes(answer)};
    Look *last = &screen->looks[now.page % REMEMBERED_PAGES];
    if (last->page != now.page || last->bytes != now.bytes) {
        WpCopy *copy = answer->page.copy = wp_answer_read(answer, screen->plan);
        now.is_listable = wp_copy_is_listable(copy);
        now.title = g_str_hash(copy->title ? copy->title : "");
        now.content = digest_content(copy);
        answer->page.has_changed = last->page != now.page || last->content != now.content;
        *last = now;
    }
    answer->page.is_listable = last->is_listable;
    answer->page.title = last->title;
}

/* "/dir/" and "/dir/index.html" are one page, yet a server may well answer to only one of them. */
static gboolean misses_by_spelling(const WpRelayed *answer, const WpUrl *url, const WpCopy *stored) {
    g_auto(WpUrl) target = {0};
    if (wp_status_is_redirect(answer->status))
        return answer->location && wp_url_parse(&target, answer->url, answer->location) &&
               g_str_equal(target.origin, url->origin) && g_str_equal(target.path, url->path);
    return g_strcmp0(url->spelling, stored->spelling) != 0 &&
           (answer->status == 404 || (answer->status == 403 && !url->spelling));
}

/* What a signed-in reader is refused, or where one is sent, says nothing about what a stranger gets. But a
 * members' page that refuses one may no longer be for all of them. */
WpCopyKind wp_answer_withdrawal(const WpRelayed *answer, const WpUrl *url, const WpCopy *stored) {
    guint status = answer->status;
    if ((stored->for_members && answer->anonymous) || misses_by_spelling(answer, url, stored))
        return WP_COPY_NONE;
    if (status == 404 || status == 410)
        return WP_COPY_GONE;
    gboolean closes = FALSE;
    if (status == 200)
        closes = answer->body ? !answer->page.is_listable : wp_robots_tag_has(answer->robots_tag, "noindex");
    else if (answer->anonymous)
        closes = status == 401 || status == 403 || status == 451 || wp_status_is_redirect(status);
    else
        closes = status == 403 && stored->for_members;
    return closes ? WP_COPY_CLOSED : WP_COPY_NONE;
}

/* The crawler cannot check this, so a reader with cookies counts too; but not for a wrong password, nor for a
 * redirect to another of the site's pages, as from a home page to the reader's own. */
static gboolean refuses_outsider(const WpScreen *screen, const WpRelayed *answer, const WpUrl *url,
                                 const WpCopy *stored) {
    if (!answer->to_outsider || stored->for_members || misses_by_spelling(answer, url, stored))
        return FALSE;
    g_auto(WpUrl) target = {0};
    return wp_answer_withdrawal(answer, url, stored) || answer->status == 403 || answer->status == 451 ||
           (wp_status_is_redirect(answer->status) && answer->location &&
            !wp_site_resolve(&(WpSiteNames){url->origin, screen->plan->aliases}, &target, answer->url,
                             answer->location));
}

gboolean wp_screen_answer(WpScreen *screen, WpRelayed *answer) {
    const WpInspectorPlan *plan = screen->plan;
    g_auto(WpUrl) url = {0};
    if (!wp_url_parse(&url, NULL, answer->url))
        return FALSE;
    if (answer->body)
        look_at_body(screen, answer, &url);

    const WpPage *page = wp_map_find_exact(wp_learner_lock(plan->learner), &url);
    const WpCopy stored = {.spelling = page ? page->facts.spelling : url.spelling,
                           .for_members = page && page->facts.for_members};
    gboolean withdraws = page && wp_answer_withdrawal(answer, &url, &stored);
    answer->refuses_outsider = refuses_outsider(screen, answer, &url, &stored);
    WpVisibility visibility = page ? wp_visibility_of(page) : WP_VISIBILITY_UNLISTED;
    wp_learner_unlock(plan->learner);
    answer->was_public = visibility == WP_VISIBILITY_PUBLIC;
    if (withdraws || answer->refuses_outsider)
        answer->withheld = wp_learner_withhold(plan->learner, url.origin, url.path);

    /* Most readers have a cookie of some kind, so their refusals are mostly the first sign. */
    gboolean is_refusal = answer->status != 200;
    gboolean is_expected = visibility == WP_VISIBILITY_MEMBERS && answer->anonymous;
    if (is_refusal && !withdraws && !is_expected && visibility != WP_VISIBILITY_UNLISTED) {
        if (plan->crawler)
            wp_crawler_recheck(plan->crawler, url.path, TRUE);
        if (plan->forward_crawler)
            wp_forward_crawler_recheck(plan->forward_crawler, &url);
    }
    return answer->body || answer->status != 200 || plan->crawler || withdraws || answer->was_public;
}
