#include "ingest/import/readers/logs.h"

#include <string.h>

#include "core/robots.h"
#include "ingest/import/proofs.h"

#define MOST_AGENTS 4096

typedef struct {
    WpImportJob *job;
    WpSourceFile *file;
    GHashTable *agents; /* whether each is a reader's */
    GString *address;
} Log;

static gboolean is_reader(Log *log, const char *agent) {
    void *verdict;
    if (g_hash_table_lookup_extended(log->agents, agent, NULL, &verdict))
        return verdict != NULL;
    if (g_hash_table_size(log->agents) >= MOST_AGENTS)
        g_hash_table_remove_all(log->agents);
    gboolean reads = wp_agent_is_reader(agent);
    if (strlen(agent) < WP_URL_MAX_BYTES)
        g_hash_table_insert(log->agents, g_strdup(agent), reads ? log : NULL);
    return reads;
}

/* Of a list that proxies added to, the last public address: a client can invent those before it. */
static gboolean read_addresses(const char *list, WpAddress *address) {
    if (!strchr(list, ','))
        return wp_address_parse(address, list);
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    gboolean has_any = FALSE;
    for (char **item = items; *item; item++) {
        WpAddress next;
        if (wp_address_parse(&next, g_strstrip(*item)) && (!has_any || !wp_address_is_internal(&next))) {
            *address = next;
            has_any = TRUE;
        }
    }
    return has_any;
}

static WpAddress address_of(const char *client) {
    WpAddress address = {0};
    if (!read_addresses(client, &address)) { /* a host's name, or an address made anonymous */
        guint64 digest = GUINT64_TO_LE(wp_digest_of(0, &client, 1));
        address = (WpAddress){0};
        memcpy(address.bytes + sizeof digest, &digest, sizeof digest);
    }
    return address;
}

static void identify(Log *log, const WpLogLine *line, WpCandidate *view) {
    WpPeers *peers = &log->job->peers;
    const WpNetworks *trusted = log->job->plan->trusted_proxies;
    WpAddress peer = address_of(line->client);
    WpAddress forwarded;
    view->client = wp_client_of(&peer, line->agent);
    if (line->forwarded && read_addresses(line->forwarded, &forwarded))
        view->forwarded = wp_client_of(&forwarded, line->agent);
    peers->first_address = peers->first_address ? peers->first_address : view->client.address;
    peers->has_several |= view->client.address != peers->first_address;
    peers->has_public |= !wp_address_is_internal(&peer);
    peers->has_direct_view |= !view->forwarded.browser || !wp_address_is_internal(&peer);
    if (view->forwarded.browser && trusted && wp_networks_contain(trusted, &peer))
        view->client = view->forwarded;
}

/* A target such as "//a" is a path, so it is joined to its origin and not resolved against it. */
static const char *address_asked_for(Log *log, const WpLogLine *line) {
    if (*line->target != '/')
        return strstr(line->target, "://") ? line->target : "no:";
    if (!line->host || (line->has_inner_port && wp_site_choice_has_host(log->job->site, line->host))) {
        g_string_assign(log->address, WP_UNNAMED_ORIGIN);
    } else {
        g_string_assign(log->address, line->is_plain_http ? "http://" : "https://");
        gboolean has_usual_port = g_str_has_suffix(line->host, ":80") || g_str_has_suffix(line->host, ":443");
        g_string_append_len(log->address, line->host,
                            has_usual_port ? strrchr(line->host, ':') - line->host : -1);
    }
    return g_string_append(log->address, line->target)->str;
}

static gboolean is_html(const char *type) {
    return g_ascii_strncasecmp(type, "text/html", 9) == 0 ||
           g_ascii_strncasecmp(type, "application/xhtml", 17) == 0;
}

/* WP_SKIPPED_REASONS if there is none. */
static WpSkipReason reason_to_skip(Log *log, const WpLogLine *line) {
    if (!g_str_equal(line->method, "GET"))
        return WP_SKIPPED_METHOD;
    if (line->status != 200 && line->status != 304)
        return WP_SKIPPED_STATUS;
    if (line->agent && !is_reader(log, line->agent))
        return WP_SKIPPED_ROBOT;
    if (line->content_type && !is_html(line->content_type))
        return WP_SKIPPED_ASSET;
    if (line->is_background)
        return WP_SKIPPED_BACKGROUND;
    return line->opts_out ? WP_SKIPPED_OPTED_OUT : WP_SKIPPED_REASONS;
}

static WpPlace *referrer_of(const Log *log, const WpLogLine *line) {
    WpPlace *referrer = NULL;
    if (line->referrer && strstr(line->referrer, "://") &&
        !wp_site_choice_rules_out(log->job->site, line->referrer))
        wp_places_find(log->job->places, line->referrer, FALSE, &referrer);
    return referrer;
}

/* A reader's click that would have been a view, had the page been there. */
static void take_miss(Log *log, const WpLogLine *line, WpCandidate *miss) {
    WpLogLine found = *line;
    found.status = 200;
    found.content_type = NULL;
    if (reason_to_skip(log, &found) != WP_SKIPPED_REASONS || !(miss->referrer = referrer_of(log, line)) ||
        wp_places_find(log->job->places, address_asked_for(log, line), TRUE, &miss->page) != WP_PLACE_FOUND)
        return;
    identify(log, line, miss);
    miss->is_miss = TRUE;
    wp_spool_add(log->job->candidates, miss);
}

static void take(Log *log, const WpLogLine *line, guint64 number) {
    WpImportJob *job = log->job;
    WpCandidate view = {
        .time = line->time, .file = log->file, .line = number, .hash_index = wp_spool_count(job->hashes)};
    /* Of the fields, not the bytes: a last line that was cut after them is still the same line. */
    const char *const fields[] = {line->client, line->host,     line->method,
                                  line->target, line->referrer, line->agent};
    guint64 hash = wp_digest_of((guint64)line->time * 1000 + line->status, fields, G_N_ELEMENTS(fields));
    wp_spool_add(job->hashes, &hash);

    WpSkipReason reason = reason_to_skip(log, line);
    if (reason != WP_SKIPPED_REASONS) {
        if (line->agent)
            wp_note_proof(job, line, address_asked_for(log, line), !is_reader(log, line->agent));
        wp_job_skip(job, reason, log->file, number);
        if (line->status == 404 || line->status == 410)
            take_miss(log, line, &view);
        return;
    }
    if (!(view.page =
              wp_job_place(job, address_asked_for(log, line), !line->content_type, log->file, number)))
        return;
    view.referrer = referrer_of(log, line);
    identify(log, line, &view);
    view.flags =
        WP_VIEW_SERVED | (line->referrer ? 0 : WP_VIEW_BY_TIME) | (line->is_reload ? WP_VIEW_RETURN : 0);
    if (log->file->is_one_sites)
        wp_site_choice_witness(job->site, view.client.browser, view.page, view.referrer);
    log->file->views++;
    log->file->time_sum += (double)view.time;
    wp_spool_add(job->candidates, &view);
}

void wp_read_log(WpImportJob *job, WpSourceFile *file, WpInput *input, WpLogParser parse, WpAgentUse agents) {
    g_autoptr(GHashTable) verdicts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) address = g_string_new("");
    Log log = {job, file, verdicts, address};
    file->is_log = TRUE;
    file->is_one_sites = parse != wp_log_parse_squid;
    for (WpLine text; wp_input_next(input, &text);) {
        wp_job_show_reading(job, input, text.number);
        if (!text.is_too_long && strspn(text.text, " \t") == text.length)
            continue;
        file->lines++;
        g_auto(WpLogLine) line = {0};
        if (!parse(text.text, &line) || (agents == WP_AGENTS_REQUIRED && !line.agent)) {
            wp_job_skip(job, WP_SKIPPED_UNREADABLE, file, text.number);
            continue;
        }
        if (agents == WP_AGENTS_IGNORED)
            line.agent = line.referrer = NULL;
        else if (line.agent) /* after this, a line without one has been cut short */
            agents = WP_AGENTS_REQUIRED;
        file->readable_lines++;
        take(&log, &line, text.number);
    }
}
