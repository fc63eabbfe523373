#include "core/map/visibility.h"

gboolean wp_page_is_open_to_strangers(const WpPage *page) {
    WpCopyKind kind = page->facts.kind;
    return kind != WP_COPY_NONE && kind != WP_COPY_CLOSED && kind != WP_COPY_GONE &&
           !page->facts.for_members && !page->among_members && !page->facts.noindex && !page->barred;
}

WpVisibility wp_visibility_of(const WpPage *page) {
    if (page->facts.kind == WP_COPY_PAGE && page->linked && wp_page_is_open_to_strangers(page))
        return WP_VISIBILITY_PUBLIC;
    if (page->facts.kind == WP_COPY_PAGE && page->among_members && !page->facts.noindex && !page->barred)
        return WP_VISIBILITY_MEMBERS;
    return WP_VISIBILITY_UNLISTED;
}

const char *wp_visibility_name(WpVisibility visibility) {
    static const char *const names[] = {"public", "members", "unlisted"};
    return names[visibility];
}

gboolean wp_may_show(const WpPage *page, const WpAudience *audience) {
    if (!page || page->merged_into || (audience->site && page->facts.site != audience->site))
        return FALSE;
    /* A page that strangers are refused or sent away from is still a page to whoever was served it. */
    WpCopyKind kind = page->facts.kind;
    gboolean exists = kind == WP_COPY_PAGE || (page->facts.visited && kind != WP_COPY_GONE);
    return exists && wp_visibility_of(page) <= audience->clearance &&
           wp_scopes_agree(wp_page_scope(page), audience->scope);
}
