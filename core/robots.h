/* core/robots.h: a site's robots.txt (RFC 9309) as it applies to us, and which User-Agents are programs.
 * Threads: a WpRobots is read-only once parsed. */
#pragma once
#include <glib.h>

#define WP_ROBOTS_MAX_BYTES ((gsize)512 * 1024)

typedef struct WpRobots WpRobots;

/* Any bytes parse; what lies past WP_ROBOTS_MAX_BYTES is ignored. */
WpRobots *wp_robots_parse(const char *text, gsize length);
void wp_robots_free(WpRobots *robots);

/* `path` is a WpUrl's. */
gboolean wp_robots_allow(const WpRobots *robots, const char *path);

/* Seconds between requests; 0 when none is asked for. */
double wp_robots_crawl_delay(const WpRobots *robots);

/* The Sitemap lines' values, NULL-terminated. */
const char *const *wp_robots_sitemaps(const WpRobots *robots);

/* Whether a robots meta tag or X-Robots-Tag value gives us `directive` ("noindex" or "nofollow"), itself or
 * through "none". */
gboolean wp_robots_tag_has(const char *value, const char *directive);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpRobots, wp_robots_free)

/* FALSE for crawlers, monitors, link previews, headless browsers, HTTP libraries, and no name at all. */
gboolean wp_agent_is_reader(const char *user_agent);

gboolean wp_agent_is_our_crawler(const char *user_agent);
