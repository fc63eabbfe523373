#include "ingest/import/urls.h"

#include <string.h>

#include "core/error.h"
#include "core/url.h"
#include "ingest/page_parser.h"
#include "store/folders.h"

#define MOST_URLS 4000000
/* Spellings, assets and tracking parameters have no end, so what is known of them is dropped at this size. */
#define MOST_SPELLING_BYTES (16 * 1024 * 1024)

typedef struct {
    WpUrlVerdict verdict;
    WpSeenUrl *seen;
    char text[];
} Spelling;

struct WpSeenUrls {
    char *base;
    const char *const *exclude;
    GPtrArray *all;
    GHashTable *by_address;
    GHashTable *spellings;
    gsize spelling_bytes;
};

static void seen_free(void *seen) {
    wp_url_clear(&((WpSeenUrl *)seen)->page.url);
    g_free(seen);
}

WpSeenUrls *wp_seen_urls_new(const char *folder, const char *const *exclude) {
    WpSeenUrls *urls = g_new0(WpSeenUrls, 1);
    urls->base = g_strconcat(WP_UNNAMED_ORIGIN, folder, NULL);
    urls->exclude = exclude;
    urls->all = g_ptr_array_new_with_free_func(seen_free);
    urls->by_address = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    urls->spellings = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    return urls;
}

void wp_seen_urls_free(WpSeenUrls *urls) {
    g_hash_table_unref(urls->spellings);
    g_hash_table_unref(urls->by_address);
    g_ptr_array_unref(urls->all);
    g_free(urls->base);
    g_free(urls);
}

const GPtrArray *wp_seen_urls_all(const WpSeenUrls *urls) {
    return urls->all;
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
            return !strchr(name + wp_path_folder_length(name), ':'); /* "MediaWiki:Common.js" is a page */
    return wp_path_names_a_file(name) || g_str_has_prefix(name, "/.well-known/") ||
           strstr(name, "/wp-json/") || (path[length] && asks_for_feed(path + length + 1));
}

static WpUrlVerdict classify(WpSeenUrls *urls, const char *text, gboolean by_name, WpSeenUrl **seen) {
    g_auto(WpUrl) url = {0};
    g_autofree char *with_scheme =
        g_str_has_prefix(text, "www.") ? g_strconcat("https://", text, NULL) : NULL;
    if (!wp_url_parse(&url, urls->base, with_scheme ? with_scheme : text))
        return WP_SEEN_UNREADABLE;
    gboolean is_asset = looks_like_asset(url.path);
    const char *endpoint = strstr(url.path, "/" WP_ENDPOINT_FOLDER);
    if ((is_asset && by_name) || (endpoint && (gsize)(endpoint - url.path) < strcspn(url.path, "?")))
        return WP_SEEN_ASSET;
    if (wp_path_is_never_stored(url.path))
        return WP_SEEN_NEVER_STORED;
    if (wp_path_matches_any(url.path, urls->exclude))
        return WP_SEEN_EXCLUDED;
    g_autofree char *address = g_strconcat(url.origin, url.path, NULL);
    if ((*seen = g_hash_table_lookup(urls->by_address, address)))
        return WP_SEEN_FOUND;
    if (urls->all->len >= MOST_URLS)
        return WP_SEEN_NO_ROOM;
    *seen = g_new(WpSeenUrl, 1);
    **seen = (WpSeenUrl){
        .page.url = url, .is_bare = g_str_equal(url.origin, WP_UNNAMED_ORIGIN), .looks_like_asset = is_asset};
    url = (WpUrl){0};
    g_ptr_array_add(urls->all, *seen);
    g_hash_table_insert(urls->by_address, g_steal_pointer(&address), *seen);
    return WP_SEEN_FOUND;
}

WpUrlVerdict wp_seen_urls_find(WpSeenUrls *urls, const char *text, gboolean by_name, WpSeenUrl **seen) {
    Spelling *known = g_hash_table_lookup(urls->spellings, text);
    if (!known || (known->verdict == WP_SEEN_ASSET && !by_name)) {
        gsize size = strlen(text) + 1;
        if ((urls->spelling_bytes += sizeof *known + size) > MOST_SPELLING_BYTES) {
            g_hash_table_remove_all(urls->spellings);
            urls->spelling_bytes = 0;
        }
        known = g_malloc0(sizeof *known + size);
        memcpy(known->text, text, size);
        known->verdict = classify(urls, text, by_name, &known->seen);
        g_hash_table_replace(urls->spellings, known->text, known);
    }
    gboolean is_asset = by_name && known->seen && known->seen->looks_like_asset;
    *seen = is_asset ? NULL : known->seen;
    return is_asset ? WP_SEEN_ASSET : known->verdict;
}

/* Choosing the site. */

#define RECENT_VIEWS 65536
/* Search engines' referrers name "/", which some readers have just viewed, so a few votes go astray. */
#define CLEAR_MAJORITY 0.75

struct WpSiteChoice {
    WpStore *store;
    GArray *known;       /* of WpSiteAddress */
    WpUrl home;          /* empty until it is known */
    WpSiteId id;         /* 0 until the store has it */
    WpSiteId local_copy; /* of the named site, such as one that was crawled on this machine; or 0 */
    GPtrArray *names;    /* the origins that it has, had or was named by */
    const char *const *inner_folders;
    gboolean is_named, has_referrers;
    gboolean needs_own_folder; /* it must not be taken for a site in another folder of its host */
    /* Counts by origin: of virtual hosts, and of referrers that name a path which the visitor had viewed. */
    GHashTable *hosts, *referrers;
    guint64 recent[RECENT_VIEWS];
};

static const char *name_of(const char *origin) {
    const char *authority = wp_origin_authority(origin);
    return g_str_has_prefix(authority, "www.") ? authority + 4 : authority;
}

/* Whether two names, each perhaps with a port, are of one host. */
static gboolean share_host(const char *left, const char *right) {
    gsize length = *left == '[' ? strcspn(left, "]") : strcspn(left, ":");
    return g_ascii_strncasecmp(left, right, length) == 0 && strchr(":]", right[length]);
}

static const WpSiteAddress *only_site(const WpSiteChoice *choice) {
    for (guint i = 1; i < choice->known->len; i++)
        if (wp_site_address(choice->known, i)->site != wp_site_address(choice->known, 0)->site)
            return NULL;
    return choice->known->len ? wp_site_address(choice->known, 0) : NULL;
}

/* The address that the path belongs to, on this origin or else on another form of it. Without a path, any
 * there. */
static const WpSiteAddress *find_known(const WpSiteChoice *choice, const char *origin, const char *path) {
    const WpSiteAddress *exact = NULL;
    const WpSiteAddress *variant = NULL;
    for (guint i = 0; i < choice->known->len; i++) {
        const WpSiteAddress *known = wp_site_address(choice->known, i);
        if (path && !g_str_has_prefix(path, known->folder))
            continue;
        if (g_str_equal(known->origin, origin))
            exact = known;
        else if (g_str_equal(name_of(known->origin), name_of(origin)))
            variant = known;
    }
    return exact ? exact : variant;
}

/* Without a `path`, the site keeps the folder that it has in the store. */
static void choose(WpSiteChoice *choice, const char *origin, const char *path) {
    const WpSiteAddress *known =
        choice->needs_own_folder ? NULL : find_known(choice, origin, path ? path : "/");
    const WpSiteAddress *neighbour = choice->needs_own_folder ? NULL : find_known(choice, origin, NULL);
    gboolean is_beside = path && neighbour && g_str_equal(neighbour->origin, neighbour->home.origin) &&
                         (!known || !wp_paths_are_nested(known->home.path, path));
    if (is_beside) {
        choice->needs_own_folder = TRUE;
        known = NULL;
    }
    for (guint i = 0; !known && !choice->needs_own_folder && i < choice->known->len; i++) {
        const WpSiteAddress *copy = wp_site_address(choice->known, i);
        known = copy->site == choice->local_copy && wp_origin_is_loopback(copy->home.origin) ? copy : NULL;
    }
    choice->id = known ? known->site : 0;
    choice->home.origin = g_strdup(known ? known->home.origin : is_beside ? neighbour->origin : origin);
    choice->home.path = g_strdup(path ? path : known ? known->home.path : "/");
    g_ptr_array_add(choice->names, g_strdup(origin));
    for (guint i = 0; i < choice->known->len; i++)
        if (wp_site_address(choice->known, i)->site == choice->id)
            g_ptr_array_add(choice->names, g_strdup(wp_site_address(choice->known, i)->origin));
}

WpSiteChoice *wp_site_choice_new(WpStore *store, const WpUrl *named, const char *const *inner_folders,
                                 GError **error) {
    WpSiteId local_copy = 0;
    if (named && !wp_store_site_to_continue(store, named->origin, &local_copy, error))
        return NULL;
    GArray *known = wp_store_addresses(store, error);
    if (!known)
        return NULL;
    WpSiteChoice *choice = g_new0(WpSiteChoice, 1);
    choice->store = store;
    choice->known = known;
    choice->local_copy = local_copy;
    choice->is_named = named != NULL;
    choice->needs_own_folder = named && inner_folders;
    choice->inner_folders = named ? inner_folders : NULL;
    choice->names = g_ptr_array_new_with_free_func(g_free);
    choice->hosts = g_hash_table_new(g_str_hash, g_str_equal);
    choice->referrers = g_hash_table_new(g_str_hash, g_str_equal);
    const WpSiteAddress *only = only_site(choice);
    if (named)
        choose(choice, named->origin, named->path);
    else if (only && !g_str_equal(only->home.origin, WP_UNNAMED_ORIGIN))
        choose(choice, only->home.origin, NULL);
    return choice;
}

void wp_site_choice_free(WpSiteChoice *choice) {
    g_array_unref(choice->known);
    wp_url_clear(&choice->home);
    g_ptr_array_unref(choice->names);
    g_hash_table_unref(choice->hosts);
    g_hash_table_unref(choice->referrers);
    g_free(choice);
}

WpSiteId wp_site_choice_id(const WpSiteChoice *choice) {
    return choice->id;
}

gboolean wp_site_choice_rules_out(const WpSiteChoice *choice, const char *address) {
    for (guint i = 0; i < choice->names->len; i++)
        if (strcasestr(address, name_of(choice->names->pdata[i])))
            return FALSE;
    return choice->names->len > 0;
}

gboolean wp_site_choice_has_host(const WpSiteChoice *choice, const char *host) {
    for (guint i = 0; i < choice->names->len; i++)
        if (share_host(name_of(choice->names->pdata[i]), g_str_has_prefix(host, "www.") ? host + 4 : host))
            return TRUE;
    return FALSE;
}

static void count(GHashTable *counts, char *origin) {
    g_hash_table_insert(counts, origin,
                        GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(counts, origin)) + 1));
}

void wp_site_choice_note_view(WpSiteChoice *choice, guint64 visitor, const WpSeenUrl *page,
                              const WpSeenUrl *referrer) {
    if (choice->home.origin)
        return;
    if (!page->is_bare)
        count(choice->hosts, page->page.url.origin);
    if (referrer && !referrer->is_bare) {
        guint64 left = visitor ^ g_str_hash(referrer->page.url.path);
        choice->has_referrers = TRUE;
        if (choice->recent[left % RECENT_VIEWS] == left &&
            !g_str_equal(referrer->page.url.path, page->page.url.path))
            count(choice->referrers, referrer->page.url.origin);
    }
    guint64 viewed = visitor ^ g_str_hash(page->page.url.path);
    choice->recent[viewed % RECENT_VIEWS] = viewed;
}

/* The commonest origin, or the commonest form of `like`; *share is that of all its forms. */
static const char *commonest(GHashTable *counts, const char *like, double *share) {
    const char *best = NULL;
    gsize most = 0;
    GHashTableIter each;
    void *origin;
    void *value;
    for (g_hash_table_iter_init(&each, counts); g_hash_table_iter_next(&each, &origin, &value);) {
        gsize votes = GPOINTER_TO_SIZE(value);
        if ((!like || share_host(name_of(like), name_of(origin))) &&
            (!best || votes > most || (votes == most && strcmp(origin, best) > 0))) {
            best = origin;
            most = votes;
        }
    }
    double ours = 0;
    double all = 0;
    for (g_hash_table_iter_init(&each, counts); best && g_hash_table_iter_next(&each, &origin, &value);) {
        all += (double)GPOINTER_TO_SIZE(value);
        ours += g_str_equal(name_of(best), name_of(origin)) ? (double)GPOINTER_TO_SIZE(value) : 0;
    }
    *share = all > 0 ? ours / all : 0;
    return best;
}

static gboolean infer(WpSiteChoice *choice, GPtrArray *remarks, GError **error) {
    double host_share;
    double referrer_share;
    const char *host = commonest(choice->hosts, NULL, &host_share);
    const char *referrer = commonest(choice->referrers, host, &referrer_share);
    /* Probes for open proxies put a few foreign hosts into any log. */
    if (host && host_share < 1 && (!referrer || referrer_share < 1 || host_share < CLEAR_MAJORITY))
        return wp_refuse(error, "the files are of several hosts, such as %s; name yours with --site", host);
    if (!host && choice->has_referrers && referrer_share < CLEAR_MAJORITY)
        return wp_refuse(error, "the referrers do not show which site this is; name it, as in --site %s/",
                         referrer ? referrer : "https://example.org");
    /* A referrer knows the scheme and port that readers use. */
    const char *origin = referrer ? referrer : host;
    const WpSiteAddress *last = origin ? find_known(choice, origin, NULL) : NULL;
    if (last && !g_str_equal(last->folder, "/"))
        return wp_refuse(error,
                         "the store holds several sites on %s; import the files once for each, with --site "
                         "and its name or address, such as %s%s",
                         last->origin, last->origin, last->folder);
    if (origin) {
        choose(choice, origin, NULL);
        if (host)
            g_ptr_array_add(choice->names, g_strdup(host));
        g_ptr_array_add(
            remarks, g_strdup_printf("The site seems to be %s; --site names another.", choice->home.origin));
        return TRUE;
    }
    if (choice->known->len > 0 && !find_known(choice, WP_UNNAMED_ORIGIN, NULL))
        return wp_refuse(
            error, "the store holds several sites, and the files have bare paths; name theirs with --site");
    choose(choice, WP_UNNAMED_ORIGIN, NULL);
    g_ptr_array_add(remarks, g_strdup("Nothing names the site, so its pages stand under " WP_UNNAMED_ORIGIN
                                      " until serve or import is given --site."));
    return TRUE;
}

static gboolean add_to_store(WpSiteChoice *choice, GError **error) {
    const char *origin = choice->names->pdata[0];
    if (choice->id)
        return find_known(choice, origin, NULL) ||
               wp_store_add_origin(choice->store, choice->id, origin, error);
    const WpSiteAddress *only = only_site(choice);
    gboolean continues = choice->is_named || (only && g_str_equal(only->home.origin, WP_UNNAMED_ORIGIN));
    WpDeclaring how = choice->needs_own_folder ? WP_DECLARE_NAMED
                      : continues              ? WP_DECLARE_CONTINUING
                                               : WP_DECLARE_PLAIN;
    return wp_store_declare_site(choice->store, &choice->home, how, &choice->id, error);
}

/* Until other sections' folders are stored as sites, their lines would count as this site's. */
static gboolean add_inner_sites(const WpSiteChoice *choice, GError **error) {
    for (const char *const *folder = choice->inner_folders; folder && *folder; folder++) {
        const WpUrl home = {.origin = choice->home.origin, .path = (char *)*folder};
        const WpSiteAddress *known = find_known(choice, home.origin, home.path);
        WpSiteId site = 0;
        if (!(known && g_str_equal(known->origin, home.origin) && g_str_equal(known->folder, home.path)) &&
            !wp_store_declare_site(choice->store, &home, WP_DECLARE_NAMED, &site, error))
            return FALSE;
    }
    return TRUE;
}

/* Gives each URL its stored site. One in the folder of another site on the chosen one's host is not on
 * that. */
static gboolean assign_sites(const WpSiteChoice *choice, const GPtrArray *urls, GError **error) {
    g_autoptr(GArray) addresses = wp_store_addresses(choice->store, error);
    if (!addresses)
        return FALSE;
    g_autoptr(GHashTable) ends = g_hash_table_new(g_str_hash, g_str_equal); /* of each origin's addresses */
    g_autoptr(GHashTable) declared = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < addresses->len; i++) {
        const WpSiteAddress *address = wp_site_address(addresses, i);
        g_hash_table_insert(ends, address->origin, GUINT_TO_POINTER(i + 1));
        if (address->is_declared)
            g_hash_table_add(declared, GUINT_TO_POINTER(address->site));
    }
    for (guint i = 0; i < urls->len; i++) {
        WpSeenUrl *seen = urls->pdata[i];
        const WpUrl *url = &seen->page.url;
        for (guint end = GPOINTER_TO_UINT(g_hash_table_lookup(ends, url->origin)); !seen->site && end > 0;
             end--) {
            const WpSiteAddress *address = wp_site_address(addresses, end - 1);
            if (!g_str_equal(address->origin, url->origin))
                break;
            seen->site = g_str_has_prefix(url->path, address->folder) ? address->site : 0;
        }
        seen->is_apart =
            g_hash_table_size(declared) > 1 && g_hash_table_contains(declared, GUINT_TO_POINTER(seen->site));
        seen->is_on_site &= !seen->site || seen->site == choice->id;
    }
    return TRUE;
}

static gboolean is_on_site(const WpSiteChoice *choice, const WpSeenUrl *seen) {
    for (guint i = 0; i < choice->names->len; i++)
        if (g_str_equal(name_of(choice->names->pdata[i]), name_of(seen->page.url.origin)))
            return TRUE;
    return seen->is_bare;
}

gboolean wp_site_choice_settle(WpSiteChoice *choice, const WpSeenUrls *urls, gboolean has_log,
                               GPtrArray *remarks, GError **error) {
    const GPtrArray *all = wp_seen_urls_all(urls);
    gboolean needs_site = has_log;
    for (guint i = 0; i < all->len; i++)
        needs_site |= ((const WpSeenUrl *)all->pdata[i])->is_bare;
    if (!choice->home.origin && needs_site && !infer(choice, remarks, error))
        return FALSE;
    if (!choice->home.origin)
        return assign_sites(choice, all, error);
    gboolean is_used = FALSE;
    for (guint i = 0; i < all->len; i++) {
        WpSeenUrl *seen = all->pdata[i];
        if (!(seen->is_on_site = is_on_site(choice, seen)))
            continue;
        is_used = TRUE;
        seen->is_in_folder =
            strncmp(seen->page.url.path, choice->home.path, wp_path_folder_length(choice->home.path)) == 0;
        g_free(seen->page.url.origin);
        seen->page.url.origin = g_strdup(choice->home.origin);
    }
    if (!is_used && (choice->is_named || has_log) && all->len > 0)
        g_ptr_array_add(remarks, g_strdup_printf("Nothing here is on %s; name the right site with --site.",
                                                 choice->home.origin));
    return (!is_used || (add_to_store(choice, error) && add_inner_sites(choice, error))) &&
           assign_sites(choice, all, error);
}
