#include "admin/why/checklist.h"
#include "core/never_stored.h"

typedef struct {
    WpChecklist *list;
    const WpSubject *subject;
    const WpSettings *settings;
    const WpPage *page; /* may be NULL */
    const char *path;
    WpCheckResult hides; /* what a reason for being unlisted amounts to */
} Inquiry;

static void check_rules(const Inquiry *inquiry) {
    const WpMapSite *site = inquiry->subject->site;
    const char *spelling = inquiry->page ? inquiry->page->facts.spelling : inquiry->subject->url.spelling;
    if (!spelling && inquiry->page && !g_str_equal(inquiry->path, site->home))
        spelling = inquiry->page->facts.linked_as;
    const char *const *exclude = (const char *const *)inquiry->settings->rules.exclude;
    if (wp_path_matches_any(inquiry->path, exclude) || (spelling && wp_path_matches_any(spelling, exclude)))
        wp_check(inquiry->list, "excluded", inquiry->hides,
                 "Narrow the patterns of crawl.exclude, and restart.", "crawl.exclude matches it.");
    if (site && wp_controls_marks(site->controls, inquiry->path) & WP_MARK_EXCLUDED)
        wp_check(inquiry->list, "excluded", WP_CHECK_FAIL, "Remove that rule under Controls.",
                 "A rule of yours excludes it.");
    if (!site || !site->robots)
        wp_check(inquiry->list, "robots", inquiry->hides,
                 wp_proxy_is_reverse(inquiry->subject->call->proxy)
                     ? "Let the crawler read the site: see crawl.enabled, and the Overview for its trouble."
                     : NULL,
                 "The site's robots.txt has not been read, and no page is public until it has.");
    else if (!wp_robots_allow(site->robots, inquiry->path) ||
             (spelling && !wp_robots_allow(site->robots, spelling)))
        wp_check(inquiry->list, "robots", inquiry->hides, "Allow it there for \"User-agent: wornpath\".",
                 "robots.txt bars it.");
    else
        wp_check(inquiry->list, "robots", WP_CHECK_PASS, NULL, "robots.txt allows it.");
}

static void check_copy(const Inquiry *inquiry) {
    const WpPageFacts *facts = &inquiry->page->facts;
    WpChecklist *list = inquiry->list;
    if (facts->kind == WP_COPY_NONE)
        wp_check(list, "unread", inquiry->hides, NULL,
                 "It has been visited, but not read as a stranger would get it, so it may be private.");
    else if (facts->kind == WP_COPY_GONE)
        wp_check(list, "gone", WP_CHECK_FAIL, "If it is back, open it once, and it will be read again.",
                 "It was missing, or not HTML, when it was last read.");
    else if (facts->kind == WP_COPY_DOUBTED)
        wp_check(list, "doubted", inquiry->hides, NULL,
                 "A reader was just refused it, so it is hidden until the crawler has looked again.");
    else if (facts->kind != WP_COPY_PAGE)
        wp_check(list, "closed", inquiry->hides,
                 "If everyone who is signed in may read it, list its folder in members.prefixes.",
                 "A stranger is refused it, or sent elsewhere.");
    else if (facts->noindex)
        wp_check(list, "noindex", inquiry->hides,
                 "Remove noindex from its robots meta tag or X-Robots-Tag header.", "It is marked noindex.");
    else
        wp_check(list, "read", WP_CHECK_PASS, NULL, "It loads for %s, and is not marked noindex.",
                 facts->for_members ? "the crawler's account" : "a stranger");
}

static void check_reach(const Inquiry *inquiry) {
    if (inquiry->page->awaits_outsider && !inquiry->page->among_members)
        wp_check(inquiry->list, "address_rules", inquiry->hides, WP_ADDRESS_RULES_QUESTION,
                 "No outsider has been served it without cookies, so a rule by client address may guard it.");
    if (inquiry->page->among_members)
        wp_check(inquiry->list, "members", WP_CHECK_NOTE, NULL,
                 "It lies under members.prefixes, so only readers who are signed in are shown it.");
    else if (inquiry->page->linked)
        wp_check(inquiry->list, "linked", WP_CHECK_PASS, NULL,
                 "A stranger can reach it from the home page, the sitemap or an open prefix.");
    else
        wp_check(inquiry->list, "unlinked", inquiry->hides,
                 "Link to it without nofollow, list it in the sitemap, or add its folder to "
                 "privacy.open_prefixes.",
                 "No public page links to it, so its address may be a secret.");
}

/* FALSE if there is no more to say. */
static gboolean check_address(WpChecklist *list, const WpSubject *subject) {
    if (wp_path_is_never_stored(subject->url.path)) {
        wp_check(list, "never_stored", WP_CHECK_FAIL, "If it is an ordinary page, give it another address.",
                 "Its address looks as if it signs someone in or out, acts, or holds a secret, so it is "
                 "never stored.");
        return FALSE;
    }
    if (subject->is_outside) {
        wp_check(list, "outside", WP_CHECK_FAIL, NULL, "Only the site's own pages are suggested.");
        return FALSE;
    }
    if (subject->page && subject->page != subject->exact) {
        gboolean is_copy = subject->exact->facts.kind == WP_COPY_PAGE;
        wp_check(list, is_copy ? "merged" : "redirect", WP_CHECK_NOTE, NULL,
                 "%s %s, so the rest is about that page.",
                 is_copy ? "Its canonical link names" : "It redirects to", subject->page->facts.path);
    }
    return TRUE;
}

void wp_why_shown(WpChecklist *list, const WpSubject *subject) {
    const WpSettings *settings = subject->call->settings;
    const WpPage *page = subject->page;
    Inquiry inquiry = {.list = list,
                       .subject = subject,
                       .settings = settings,
                       .page = page,
                       .path = page ? page->facts.path : subject->url.path,
                       .hides = settings->privacy.single_user ? WP_CHECK_NOTE : WP_CHECK_FAIL};
    if (!check_address(list, subject))
        return;
    if (!page)
        wp_check(list, "unknown", WP_CHECK_FAIL,
                 "Check its spelling. Link to it from a public page, or list it in the sitemap.",
                 "No page is known there: no reader has been served it, and the crawler has not read it.");
    else if (settings->privacy.single_user && !(page->marks & WP_MARK_EXCLUDED) &&
             wp_visibility_of(page) == WP_VISIBILITY_UNLISTED)
        wp_check(list, "single_user", WP_CHECK_NOTE, NULL,
                 "It is not public. It is shown all the same, since there is only one user.");
    check_rules(&inquiry);
    if (!page)
        return;
    check_copy(&inquiry);
    check_reach(&inquiry);
    /* The one function that decides has the last word. */
    WpAudience widest = {.clearance =
                             settings->privacy.single_user ? WP_VISIBILITY_UNLISTED : WP_VISIBILITY_MEMBERS};
    if (list->worst != WP_CHECK_FAIL && !wp_may_show(page, &widest))
        wp_check(list, "hidden", WP_CHECK_FAIL, NULL, "It is no page that a reader can be sent to.");
}
