#include "ingest/import/places.h"

#include <string.h>

#include "core/url.h"
#include "ingest/page_parser.h"

#define MOST_PLACES 4000000
/* Spellings, assets and tracking parameters have no end, so what is known of them is dropped at this size. */
#define MOST_SPELLING_BYTES (16 * 1024 * 1024)

typedef struct {
    WpPlaceVerdict verdict;
    WpPlace *place;
    char text[];
} Spelling;

struct WpPlaces {
    char *base;
    const char *const *exclude;
    GPtrArray *all;
    GHashTable *by_address;
    GHashTable *spellings;
    gsize spelling_bytes;
};

static void place_free(void *place) {
    wp_url_clear(&((WpPlace *)place)->page.url);
    g_free(place);
}

WpPlaces *wp_places_new(const char *folder, const char *const *exclude) {
    WpPlaces *places = g_new0(WpPlaces, 1);
    places->base = g_strconcat(WP_UNNAMED_ORIGIN, folder, NULL);
    places->exclude = exclude;
    places->all = g_ptr_array_new_with_free_func(place_free);
    places->by_address = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    places->spellings = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    return places;
}

void wp_places_free(WpPlaces *places) {
    g_hash_table_unref(places->spellings);
    g_hash_table_unref(places->by_address);
    g_ptr_array_unref(places->all);
    g_free(places->base);
    g_free(places);
}

const GPtrArray *wp_places_all(const WpPlaces *places) {
    return places->all;
}

static gboolean asks_for_feed(const char *query) {
    static const char *const values[] = {"rss", "rss2", "rss20", "atom", "json", NULL};
    g_auto(GStrv) parameters = g_strsplit(query, "&", -1);
    for (char **parameter = parameters; *parameter; parameter++) {
        char *value = strchr(*parameter, '=');
        if (!value)
            continue;
        *value++ = '\0';
        static const char *const names[] = {"feed", "flav", "format", "output", NULL};
        if (g_strv_contains(names, *parameter) && g_strv_contains(values, value))
            return TRUE;
    }
    return FALSE;
}

/* Besides downloads: what pages and programs fetch for themselves. */
static gboolean looks_like_asset(const char *path) {
    static const char *const endings[] = {".js",          ".mjs",        ".map",
                                          ".json",        ".xml",        ".rss",
                                          ".atom",        ".txt",        ".webmanifest",
                                          ".eot",         ".swf",        ".xsl",
                                          ".xbm",         ".mpg",        ".mpeg",
                                          ".m3u8",        ".vtt",        "/feed",
                                          "/feed/",       "/rss",        "/rss/",
                                          "/atom",        "/load.php",   "/css.php",
                                          "/js.php",      "/fetch.php",  "/admin-ajax.php",
                                          "/wp-cron.php", "/xmlrpc.php", NULL};
    gsize length = strcspn(path, "?");
    g_autofree char *name = g_ascii_strdown(path, (gssize)length);
    for (const char *const *ending = endings; *ending; ending++)
        if (g_str_has_suffix(name, *ending))
            return !strchr(name + wp_path_folder_length(name),
                           ':'); /* a wiki's "MediaWiki:Common.js" is a page */
    return wp_path_names_a_file(name) || g_str_has_prefix(name, "/.well-known/") ||
           strstr(name, "/wp-json/") || (path[length] && asks_for_feed(path + length + 1));
}

static WpPlaceVerdict judge(WpPlaces *places, const char *text, gboolean by_name, WpPlace **place) {
    g_auto(WpUrl) url = {0};
    g_autofree char *with_scheme =
        g_str_has_prefix(text, "www.") ? g_strconcat("https://", text, NULL) : NULL;
    if (!wp_url_parse(&url, places->base, with_scheme ? with_scheme : text))
        return WP_PLACE_UNREADABLE;
    gboolean is_asset = looks_like_asset(url.path);
    const char *endpoint = strstr(url.path, "/" WP_ENDPOINT_FOLDER);
    if ((is_asset && by_name) || (endpoint && (gsize)(endpoint - url.path) < strcspn(url.path, "?")))
        return WP_PLACE_ASSET;
    if (wp_path_is_never_stored(url.path))
        return WP_PLACE_NEVER_STORED;
    if (wp_path_matches_any(url.path, places->exclude))
        return WP_PLACE_EXCLUDED;
    g_autofree char *address = g_strconcat(url.origin, url.path, NULL);
    if ((*place = g_hash_table_lookup(places->by_address, address)))
        return WP_PLACE_FOUND;
    if (places->all->len >= MOST_PLACES)
        return WP_PLACE_NO_ROOM;
    *place = g_new(WpPlace, 1);
    **place = (WpPlace){
        .page.url = url, .is_bare = g_str_equal(url.origin, WP_UNNAMED_ORIGIN), .looks_like_asset = is_asset};
    url = (WpUrl){0};
    g_ptr_array_add(places->all, *place);
    g_hash_table_insert(places->by_address, g_steal_pointer(&address), *place);
    return WP_PLACE_FOUND;
}

WpPlaceVerdict wp_places_find(WpPlaces *places, const char *text, gboolean by_name, WpPlace **place) {
    Spelling *known = g_hash_table_lookup(places->spellings, text);
    if (!known || (known->verdict == WP_PLACE_ASSET && !by_name)) {
        gsize size = strlen(text) + 1;
        if ((places->spelling_bytes += sizeof *known + size) > MOST_SPELLING_BYTES) {
            g_hash_table_remove_all(places->spellings);
            places->spelling_bytes = 0;
        }
        known = g_malloc0(sizeof *known + size);
        memcpy(known->text, text, size);
        known->verdict = judge(places, text, by_name, &known->place);
        g_hash_table_replace(places->spellings, known->text, known);
    }
    gboolean is_asset = by_name && known->place && known->place->looks_like_asset;
    *place = is_asset ? NULL : known->place;
    return is_asset ? WP_PLACE_ASSET : known->verdict;
}
