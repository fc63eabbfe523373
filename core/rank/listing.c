#include "core/rank/listing.h"

void wp_listing_init(WpListing *listing, const WpMap *map, const WpLeaders *leaders,
                     const WpAudience *audience, const char *origin) {
    listing->count = leaders->count;
    listing->text = g_string_chunk_new(2048);
    g_autoptr(GString) url = g_string_sized_new(128);
    for (guint i = 0; i < leaders->count; i++) {
        const WpRanked *ranked = &leaders->items[i];
        gboolean is_partners = wp_is_other_site(audience, ranked->page->facts.site);
        wp_map_append_url(map, ranked->page, is_partners ? NULL : origin, g_string_truncate(url, 0));
        listing->items[i] = (WpListed){
            .page = ranked->page->facts.id,
            .url = g_string_chunk_insert_len(listing->text, url->str, (gssize)url->len),
            .title = g_string_chunk_insert(listing->text, wp_page_label(ranked->page)),
            .note = ranked->reason,
            .score = ranked->score,
            .group = ranked->group,
        };
    }
}

void wp_listing_clear(WpListing *listing) {
    g_clear_pointer(&listing->text, g_string_chunk_free);
    listing->count = 0;
}
