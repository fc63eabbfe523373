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

void wp_page_classify(const WpMap *map, WpPage *page) {
    /* A page that strangers are refused or sent away from is still a page to whoever was served it. */
    WpCopyKind kind = page->facts.kind;
    gboolean exists = kind == WP_COPY_PAGE || (page->facts.visited && kind != WP_COPY_GONE);
    WpSite *site = wp_map_site(map, page->facts.site);
    site->arrivals[page->secrecy] -= page->arrivals;
    page->secrecy =
        exists && !page->merged_into ? (guint8)wp_visibility_of(page) : WP_VISIBILITY_UNLISTED + 1;
    site->arrivals[page->secrecy] += page->arrivals;
    g_array_index(map->gates, WpGate, page->facts.id) = (WpGate){page->facts.site, page->secrecy};
}

guint wp_pages_shown_to(const WpMap *map, const WpAudience *audience) {
    guint pages = 0;
    for (WpSiteId id = 1; id < map->sites->len; id++) {
        const WpSite *site = wp_map_site(map, id);
        if (!site || (audience->site && audience->site != id))
            continue;
        if (audience->clearance == WP_VISIBILITY_UNLISTED)
            pages += g_hash_table_size(site->pages);
        else
            pages +=
                site->public_pages + (audience->clearance == WP_VISIBILITY_MEMBERS ? site->member_pages : 0);
    }
    return pages;
}
