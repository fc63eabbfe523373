#include "core/learn/new_pages.h"

#include <string.h>
#include <xxhash.h>

#include "core/learn/voters.h"

#define SIGHTINGS 65536

/* A newcomer to a slot costs its owner one more view. */
typedef struct {
    guint32 address, voter;
} Sighting;

struct WpNewPages {
    WpQuota *of_clients;
    gint64 day;
    guint made; /* on that day */
    Sighting refused[SIGHTINGS];
};

WpNewPages *wp_new_pages_new(void) {
    WpNewPages *pages = g_new0(WpNewPages, 1);
    pages->of_clients = wp_quota_new(WP_NEW_PAGES_A_CLIENT);
    return pages;
}

void wp_new_pages_free(WpNewPages *pages) {
    wp_quota_free(pages->of_clients);
    g_free(pages);
}

static gboolean was_seen_by_another(WpNewPages *pages, const WpEvent *event, const WpUrl *url) {
    guint64 hash =
        XXH3_64bits_withSeed(url->path, strlen(url->path), XXH3_64bits(url->origin, strlen(url->origin)));
    Sighting *slot = &pages->refused[hash % SIGHTINGS];
    const Sighting last = *slot;
    *slot = (Sighting){(guint32)(hash >> 32), wp_event_short_voter(event)};
    return last.voter && last.address == slot->address && last.voter != slot->voter;
}

gboolean wp_new_pages_admit(WpNewPages *pages, const WpEvent *event, const WpUrl *url) {
    if (wp_day_of(event->time) > pages->day) {
        pages->day = wp_day_of(event->time);
        pages->made = 0;
    }
    gboolean is_admitted =
        (pages->made < WP_NEW_PAGES_AT_FIRST_SIGHT || was_seen_by_another(pages, event, url)) &&
        wp_quota_take(pages->of_clients, event);
    pages->made += is_admitted;
    return is_admitted;
}
