#include "ingest/import/proofs.h"

#include <string.h>

#include "core/robots.h"
#include "store/pages/proofs.h"

/* Robots must leave room for the readers' places. */
#define MOST_PLACES 1000000
#define MOST_CRAWLER_ADDRESSES 4096
#define PATHS_A_TRANSACTION 2000

/* FALSE unless every address that the line gives for the client is public. */
static gboolean comes_from_outside(const WpImportJob *job, const WpLogLine *line, WpAddress *client) {
    const WpNetworks *trusted = job->plan->trusted_proxies;
    g_autofree char *chain = g_strjoin(",", line->forwarded ? line->forwarded : "", line->client, NULL);
    g_auto(GStrv) items = g_strsplit(chain, ",", -1);
    gboolean has_client = FALSE;
    for (char **item = items; *item; item++) {
        WpAddress address;
        if (!*g_strstrip(*item))
            continue;
        if (!wp_address_parse(&address, *item))
            return FALSE;
        if (trusted && wp_networks_contain(trusted, &address))
            continue;
        if (wp_address_is_internal(&address))
            return FALSE;
        *client = has_client ? *client : address;
        has_client = TRUE;
    }
    return has_client;
}

/* A reader may be sent on for being signed in, and anyone from http to https for good. */
static gboolean is_refusal(const WpLogLine *line, gboolean is_robot) {
    guint status = line->status;
    return status == 403 || status == 404 || status == 410 || status == 444 || status == 451 ||
           (status == 401 && !line->has_credentials) ||
           (is_robot && (status == 302 || status == 303 || status == 307));
}

void wp_note_proof(WpImportJob *job, const WpLogLine *line, const char *address, gboolean is_robot) {
    gboolean is_refused = is_refusal(line, is_robot);
    gboolean is_served =
        (line->status == 200 || line->status == 304) && is_robot && *line->agent && !line->has_credentials;
    WpAddress client = {0};
    if (!(is_refused || is_served) || !g_str_equal(line->method, "GET") ||
        !comes_from_outside(job, line, &client))
        return;
    guint64 digest = wp_client_of(&client, NULL).address;
    if (wp_agent_is_our_crawler(line->agent) &&
        g_hash_table_size(job->crawler_addresses) < MOST_CRAWLER_ADDRESSES)
        g_hash_table_add(job->crawler_addresses, g_memdup2(&digest, sizeof digest));
    WpPlace *place = NULL;
    if (wp_agent_is_our_crawler(line->agent) || g_hash_table_contains(job->crawler_addresses, &digest) ||
        wp_places_all(job->places)->len >= MOST_PLACES ||
        wp_places_find(job->places, address, TRUE, &place) != WP_PLACE_FOUND)
        return;
    const WpUrl *url = &place->page.url;
    /* A rule may not have known a contrived spelling, and a server may answer to one spelling alone. */
    if (!g_str_equal(line->target, url->path) && (is_refused || g_strcmp0(line->target, url->spelling) != 0))
        return;
    if (is_refused) {
        place->refused_at = MAX(place->refused_at, line->time);
    } else if (line->time >= place->served_at) {
        place->served_at = line->time;
        place->served_to = digest;
    }
}

static gboolean store_some(WpImportJob *job, gboolean are_served, GError **error) {
    const GPtrArray *places = wp_places_all(job->places);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (guint i = 0; i < places->len; i++) {
        const WpPlace *place = places->pdata[i];
        gboolean is_refused = place->refused_at && place->refused_at >= place->served_at;
        gboolean is_served = place->served_at && !is_refused &&
                             !g_hash_table_contains(job->crawler_addresses, &place->served_to);
        if (place->is_on_site && place->is_in_folder && (are_served ? is_served : is_refused))
            g_ptr_array_add(paths, place->page.url.path);
    }
    for (guint first = 0; first < paths->len; first += PATHS_A_TRANSACTION)
        if (!wp_store_import_proofs(job->store, wp_site_choice_id(job->site),
                                    (const char *const *)paths->pdata + first,
                                    MIN(PATHS_A_TRANSACTION, paths->len - first), are_served, error))
            return FALSE;
    return TRUE;
}

gboolean wp_store_proofs(WpImportJob *job, GError **error) {
    return store_some(job, FALSE, error) && store_some(job, TRUE, error);
}
