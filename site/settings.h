/* site/settings.h: all that a server is told. conf/wornpath.conf explains each key.
 * Threads: read-only once the server has started. Text is never NULL; "" means unset. */
#pragma once
#include "core/learn/votes.h"
#include "core/network.h"
#include "core/rank/suggest.h"
#include "ingest/crawler.h"
#include "store/following/follower.h"
#include "templates/render.h"

typedef enum {
    WP_PANEL_INLINE,
    WP_PANEL_SCRIPT,
    WP_PANEL_OFF,
} WpPanelMode;

typedef enum {
    WP_HOST_KEEP,
    WP_HOST_REWRITE,
} WpHostMode;

typedef enum {
    WP_CRAWL_VIA_SITE,
    WP_CRAWL_VIA_ORIGIN,
} WpCrawlVia;

typedef struct WpHosts WpHosts;
typedef struct WpHostChanges WpHostChanges;

typedef struct {
    struct {
        char *listen, *admin, *origin, *site, *access_log;
        guint threads; /* 0: one per core */
        WpNetworks *trusted_proxies;
        guint drain;
    } server;
    struct {
        char **hosts;
    } admin;
    struct {
        WpHostMode host;
        char *ca_file;
        guint timeout;
    } origin;
    struct {
        WpNetworks *allow_clients, *allow_destinations;
        GArray *connect_ports; /* of guint */
        char *credentials, *ca;
        char **intercept;
    } forward;
    struct {
        WpHosts *hosts;
        WpHostChanges *changes;
    } browsing; /* no keys: browse owns these, and they are NULL under any other command */
    struct {
        char *certificate, *key;
    } tls;
    struct {
        char *credential, *check;
        char **queries;
    } members;
    WpOwnerRules rules;
    struct {
        char *db;
    } store;
    WpLearnSettings learn;
    WpRankSettings rank;
    struct {
        WpPanelMode mode;
        WpWording wording;
        gboolean prefetches;
    } panel;
    struct {
        gboolean enabled;
        WpCrawlVia via;
        WpCrawlSettings rounds;
        WpParseSettings reading;
    } crawl;
    struct {
        gboolean single_user;
        guint retention; /* 0: for good */
        char *user_header;
    } privacy;
    struct {
        guint pages, header_size, connections, slow_clients, idle, quiet_stream, searches;
    } limits;
    gboolean is_trial; /* every client counts as a reader, and GPC is ignored */
} WpSettings;

/* The parts of these plans that the settings decide. */
WpCrawlPlan wp_settings_crawl_plan(const WpSettings *settings);
WpFollowPlan wp_settings_follow_plan(const WpSettings *settings);
