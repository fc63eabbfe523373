#include "core/map/visibility.h"

gboolean wp_page_passes_on_links(const WpPage *page) {
    WpCopyKind kind = page->facts.kind;
    return kind != WP_COPY_NONE && kind != WP_COPY_CLOSED && kind != WP_COPY_GONE &&
           !page->facts.for_members && !page->among_members && !page->facts.noindex && !page->barred &&
           (!page->awaits_outsider || page->facts.proof == WP_PROOF_WITHDRAWN);
}

gboolean wp_page_is_open_to_strangers(const WpPage *page) {
    return wp_page_passes_on_links(page) && !page->awaits_outsider;
}

static WpVisibility class_by_access(const WpPage *page) {
    if (page->facts.kind == WP_COPY_PAGE && page->linked && wp_page_is_open_to_strangers(page))
        return WP_VISIBILITY_PUBLIC;
    if (page->facts.kind == WP_COPY_PAGE && page->among_members && !page->facts.noindex && !page->barred)
        return WP_VISIBILITY_MEMBERS;
    return WP_VISIBILITY_UNLISTED;
}

WpVisibility wp_visibility_of(const WpPage *page) {
    return page->marks & WP_MARK_EXCLUDED ? WP_VISIBILITY_UNLISTED : class_by_access(page);
}

gboolean wp_may_list_from(const WpPage *page, const WpAudience *audience) {
    if (!page || wp_is_other_site(audience, page->facts.site))
        return FALSE;
    if (!(page->marks & WP_MARK_EXCLUDED))
        return wp_may_show(page, audience);
    WpAudience owner = *audience;
    owner.clearance = WP_VISIBILITY_UNLISTED;
    owner.sees_excluded = TRUE;
    return wp_may_show(page, &owner) && class_by_access(page) <= audience->clearance;
}

const char *wp_visibility_name(WpVisibility visibility) {
    static const char *const names[] = {"public", "members", "unlisted"};
    return names[visibility];
}

static void renew_imprint(WpMapSite *site, WpPage *page) {
    const WpPageFacts *facts = &page->facts;
    site->imprints[page->imprint_secrecy] -= page->imprint;
    const guint32 parts[] = {facts->id, facts->digest, facts->written_count, page->is_everywhere,
                             page->scope_length};
    guint64 hash = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
        hash = ((hash ^ hash >> 32) + parts[i]) * 0x9e3779b97f4a7c15U;
    page->imprint = (guint32)(hash >> 32);
    /* A redirect is no page to show, but it decides where links lead. */
    gboolean is_open_redirect = facts->target && page->linked && wp_page_is_open_to_strangers(page);
    page->imprint_secrecy = is_open_redirect ? WP_VISIBILITY_PUBLIC : page->secrecy;
    site->imprints[page->imprint_secrecy] += page->imprint;
}

void wp_page_classify(WpMap *map, WpPage *page) {
    /* A page that strangers are refused or sent away from is still a page to whoever was served it. */
    WpCopyKind kind = page->facts.kind;
    gboolean exists = kind == WP_COPY_PAGE || (page->facts.visited && kind != WP_COPY_GONE);
    WpMapSite *site = wp_map_site(map, page->facts.site);
    site->arrivals[page->secrecy] -= page->arrivals;
    site->popularity[page->secrecy] -= page->popularity;
    page->secrecy =
        exists && !page->merged_into ? (guint8)wp_visibility_of(page) : WP_VISIBILITY_UNLISTED + 1;
    site->arrivals[page->secrecy] += page->arrivals;
    site->popularity[page->secrecy] += page->popularity;
    WpGate *gate = &g_array_index(map->gates, WpGate, page->facts.id);
    map->restrictions += gate->site && gate->secrecy < page->secrecy;
    *gate = (WpGate){page->facts.site, (page->marks & WP_MARK_EXCLUDED) != 0, page->secrecy};
    renew_imprint(site, page);
}

static guint64 sum_within(const guint64 by_secrecy[WP_SECRECIES], WpVisibility clearance) {
    guint64 sum = 0;
    for (guint secrecy = 0; secrecy <= clearance; secrecy++)
        sum += by_secrecy[secrecy];
    return sum;
}

guint64 wp_map_site_arrivals(const WpMapSite *site, WpVisibility clearance) {
    return sum_within(site->arrivals, clearance);
}

guint64 wp_map_site_popularity(const WpMapSite *site, WpVisibility clearance) {
    return sum_within(site->popularity, clearance);
}

guint64 wp_map_site_fingerprint(const WpMapSite *site, WpVisibility clearance) {
    guint64 open = site->imprints[WP_VISIBILITY_PUBLIC];
    guint64 for_members = site->imprints[WP_VISIBILITY_MEMBERS];
    if (clearance == WP_VISIBILITY_PUBLIC)
        return site->public_pages > 1 ? open : 0;
    return for_members ? open + for_members : 0;
}

guint wp_pages_shown_to(const WpMap *map, const WpAudience *audience) {
    guint pages = 0;
    for (WpSiteId id = 1; id < map->sites->len; id++) {
        const WpMapSite *site = wp_map_site(map, id);
        if (!site)
            continue;
        if (wp_is_other_site(audience, id))
            pages += wp_is_partner(audience, id) ? site->public_pages : 0;
        else if (audience->clearance == WP_VISIBILITY_UNLISTED)
            pages += g_hash_table_size(site->pages);
        else
            pages +=
                site->public_pages + (audience->clearance == WP_VISIBILITY_MEMBERS ? site->member_pages : 0);
    }
    return pages;
}
