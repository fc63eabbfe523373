/* core/learn/action.h: what a reader did, as the proxy, a beacon or a log line tells it. The store
 * turns it into an event, with ids for the addresses and keyed hashes for the client. */
#pragma once
#include "core/learn/event.h"
#include "core/map/visibility.h"
#include "core/network.h"
#include "core/url.h"

#define WP_VISITOR_KEY_BYTES 16

/* Unkeyed digests, which anyone could match with an address: for memory only, never for the store. */
typedef struct {
    guint64 browser; /* of address and User-Agent */
    guint64 address;
    gboolean is_named; /* `browser` is of a user name, which lasts longer than a day */
} WpClient;

typedef struct {
    gint64 day;
    guint8 bytes[WP_VISITOR_KEY_BYTES];
} WpVisitorKey;

/* A search, or the choice of a result if the sighting has a page. It never becomes an event. */
typedef struct {
    char *query;
    WpUrl home;             /* of the site that was searched; empty for all sites */
    WpVisibility clearance; /* the most private class of page that this reader may choose */
    gboolean found_nothing;
} WpSearchAction;

typedef struct {
    WpEvent event; /* kind, time and value are the teller's to fill in; signing adds the pseudonyms */
    gint64 stamp;  /* microseconds, which put several servers' sightings in order; the learner's to fill in */
    WpClient client;
    WpUrl page, referrer;   /* owned; the referrer may be empty */
    gboolean proves_page;   /* the origin answered with a page here; nothing else ever creates one */
    WpSearchAction *search; /* owned, with its text; NULL for a view or a reading */
} WpAction;

WpClient wp_client_of(const WpAddress *address, const char *user_agent);

WpClient wp_client_named(const WpAddress *address, const char *user_name);

/* What stands for one of a client's digests for as long as the key lives. Never 0. */
guint64 wp_pseudonym(const WpVisitorKey *key, guint64 digest);

void wp_action_clear(WpAction *sighting);

/* An array that clears its sightings. */
GArray *wp_actions_new(void);
