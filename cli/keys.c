#include "cli/keys.h"

#include <string.h>

#include "core/error.h"
#include "core/text/distance.h"
#include "site/settings.h"

// clang-format off
#define KEY(name, field, ...) {name, offsetof(WpSettings, field), FALSE, {.kind = WP_VALUE_##__VA_ARGS__}}
#define SITE_KEY(name, field, ...) {name, offsetof(WpSettings, field), TRUE, {.kind = WP_VALUE_##__VA_ARGS__}}
// clang-format on
#define RANGE(low, high) .least = (low), .most = (high)
#define YEARS(count) ((count)*365.0 * 86400)

const WpKey *wp_keys(void) {
    static const WpKey keys[] = {
        KEY("server.listen", server.listen, TEXT),
        KEY("server.admin", server.admin, TEXT),
        KEY("server.origin", server.origin, TEXT),
        KEY("server.site", server.site, TEXT),
        KEY("server.threads", server.threads, COUNT, RANGE(1, 256), .words = "auto"),
        KEY("server.trusted_proxies", server.trusted_proxies, NETWORKS),
        KEY("server.drain", server.drain, SECONDS, RANGE(0, 3600)),
        KEY("server.access_log", server.access_log, TEXT),
        KEY("admin.hosts", admin.hosts, HOSTS),
        SITE_KEY("origin.host", origin.host, CHOICE, .words = "keep|rewrite"),
        SITE_KEY("origin.ca_file", origin.ca_file, TEXT),
        SITE_KEY("origin.timeout", origin.timeout, SECONDS, RANGE(1, 86400)),
        KEY("forward.allow_clients", forward.allow_clients, NETWORKS),
        KEY("forward.allow_destinations", forward.allow_destinations, NETWORKS),
        KEY("forward.connect_ports", forward.connect_ports, PORTS),
        KEY("forward.credentials", forward.credentials, TEXT),
        KEY("forward.intercept", forward.intercept, HOSTS),
        KEY("forward.ca", forward.ca, TEXT),
        SITE_KEY("tls.certificate", tls.certificate, TEXT),
        SITE_KEY("tls.key", tls.key, TEXT),
        SITE_KEY("members.prefixes", rules.member_prefixes, PATHS),
        SITE_KEY("members.credential", members.credential, TEXT),
        SITE_KEY("members.check", members.check, TEXT),
        SITE_KEY("members.queries", members.queries, LIST),
        KEY("store.db", store.db, TEXT),
        SITE_KEY("learn.transitivity", learn.bonuses.of[WP_RULE_TRANSITIVITY], REAL, RANGE(0, 100)),
        SITE_KEY("learn.symmetry", learn.bonuses.of[WP_RULE_SYMMETRY], REAL, RANGE(0, 100)),
        SITE_KEY("learn.min_visitors", rank.min_visitors, COUNT, RANGE(1, 1e9)),
        SITE_KEY("learn.half_life", learn.half_life, COUNT, RANGE(1, 1e9), .words = "off"),
        SITE_KEY("learn.dwell", learn.dwell, SWITCH),
        SITE_KEY("rank.method", rank.method, CHOICE, .words = WP_RANK_METHOD_NAMES),
        SITE_KEY("rank.rotate", rank.rotates, SWITCH),
        SITE_KEY("rank.scopes", rules.scopes, PATHS),
        SITE_KEY("panel.mode", panel.mode, CHOICE, .words = "inline|script|off"),
        SITE_KEY("panel.heading", panel.wording.heading, TEXT),
        SITE_KEY("panel.next", panel.wording.next, TEXT),
        SITE_KEY("panel.shortcuts", panel.wording.shortcuts, TEXT),
        SITE_KEY("panel.related", panel.wording.related, TEXT),
        SITE_KEY("panel.search", panel.wording.search, TEXT),
        SITE_KEY("panel.language", panel.wording.language, TEXT),
        SITE_KEY("panel.prefetch", panel.prefetches, SWITCH),
        SITE_KEY("crawl.enabled", crawl.enabled, SWITCH),
        SITE_KEY("crawl.via", crawl.via, CHOICE, .words = "site|origin"),
        SITE_KEY("crawl.exclude", crawl.rounds.exclude, LIST),
        SITE_KEY("crawl.rate", crawl.rounds.rate, REAL, RANGE(0.001, 10000)),
        SITE_KEY("crawl.refresh", crawl.rounds.refresh, SECONDS, RANGE(1, YEARS(1))),
        SITE_KEY("crawl.pages", crawl.rounds.pages, COUNT, RANGE(1, 1e9)),
        SITE_KEY("crawl.depth", crawl.rounds.depth, COUNT, RANGE(0, 1e9)),
        SITE_KEY("crawl.variants", crawl.rounds.variants, COUNT, RANGE(1, 1e9)),
        SITE_KEY("crawl.main_element", crawl.reading.main_element, TEXT),
        SITE_KEY("privacy.single_user", privacy.single_user, SWITCH),
        SITE_KEY("privacy.open_prefixes", rules.open_prefixes, PATHS),
        SITE_KEY("privacy.address_rules", rules.address_rules, CHOICE, .words = "possible|none"),
        KEY("privacy.retention", privacy.retention, SECONDS, RANGE(1, YEARS(100)), .words = "off"),
        SITE_KEY("privacy.user_header", privacy.user_header, TEXT),
        KEY("limits.pages", limits.pages, COUNT, RANGE(1, 1e9)),
        KEY("limits.links", learn.most_links, COUNT, RANGE(1, 1e6)),
        SITE_KEY("limits.page_size", crawl.reading.page_bytes, BYTES, RANGE(1024, 1 << 28)),
        KEY("limits.visitors", learn.most_visitors, COUNT, RANGE(1, 1e9)),
        KEY("limits.header_size", limits.header_size, BYTES, RANGE(4096, 1 << 20)),
        KEY("limits.connections", limits.connections, COUNT, RANGE(1, 1e7)),
        KEY("limits.slow_clients", limits.slow_clients, COUNT, RANGE(1, 1e7)),
        KEY("limits.idle", limits.idle, SECONDS, RANGE(1, 86400)),
        KEY("limits.quiet_stream", limits.quiet_stream, SECONDS, RANGE(1, YEARS(1))),
        KEY("limits.searches", limits.searches, COUNT, RANGE(1, 1e6)),
        KEY("limits.queries", learn.most_queries, COUNT, RANGE(1, 1e6)),
        {0},
    };
    return keys;
}

const WpKey *wp_key_find(const char *name, GError **error) {
    g_autofree char *typed = g_ascii_strdown(name, -1);
    const char *typed_key = strchr(typed, '.') ? strchr(typed, '.') + 1 : typed;
    const char *nearest = "";
    guint shortest = G_MAXUINT;
    for (const WpKey *key = wp_keys(); key->name; key++) {
        if (g_ascii_strcasecmp(key->name, name) == 0)
            return key;
        /* The right key in a wrong section is nearly right. */
        guint distance = MIN(wp_edit_distance(key->name, typed),
                             wp_edit_distance(strchr(key->name, '.') + 1, typed_key) + 2);
        if (distance < shortest) {
            shortest = distance;
            nearest = key->name;
        }
    }
    g_set_error(error, WP_ERROR, WP_ERROR_USAGE, "there is no key %s; did you mean %s?", name, nearest);
    return NULL;
}
