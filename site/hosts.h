/* site/hosts.h: what browse knows of hosts: those that its user leaves alone, which last in a file,
 * and for this run, where each origin was reached and which cannot be opened.
 * Threads: any, but only one at a time makes changes by host name. */
#pragma once
#include "core/network.h"

typedef struct WpHosts WpHosts;

typedef enum {
    WP_PLACE_UNKNOWN,
    WP_PLACE_PUBLIC,
    WP_PLACE_PRIVATE, /* this machine, or the user's own network */
    WP_PLACE_BOTH,    /* a plain HTTP origin at one and then the other, as in DNS rebinding */
} WpPlace;

/* The file has a host a line, and need not exist. */
WpHosts *wp_hosts_open(const char *file, GError **error);
void wp_hosts_free(WpHosts *hosts);

/* The host of an address, or of a name as a person types it: lower case, with no port or brackets. NULL if
 * there is none. */
char *wp_host_of(const char *text);

/* Waits for the disk. On failure nothing has changed. */
gboolean wp_hosts_leave_alone(WpHosts *hosts, const char *host, gboolean leaves, GError **error);
/* In order. */
char **wp_hosts_left_alone(WpHosts *hosts);
/* Ignores one host, while it is being forgotten; NULL ends that. */
void wp_hosts_pause(WpHosts *hosts, const char *host);

/* Origins are in WpUrl's form. */

/* Whether its pages get no panel, and nothing of them is recorded. */
gboolean wp_hosts_ignores(WpHosts *hosts, const char *origin);
/* Whether a CONNECT to this HTTPS origin is passed on unopened. */
gboolean wp_hosts_tunnels(WpHosts *hosts, const char *origin);
/* FALSE if too many origins are known to note it. */
gboolean wp_hosts_tunnel_for(WpHosts *hosts, const char *origin, guint seconds);

/* Notes where the browser's request for an origin has led, and returns the origin's place. */
WpPlace wp_hosts_note_address(WpHosts *hosts, const char *origin, const WpAddress *address);
WpPlace wp_hosts_place(WpHosts *hosts, const char *origin);
/* Whether the crawler of this origin may connect there. */
gboolean wp_hosts_may_crawl(WpHosts *hosts, const char *origin, const WpAddress *address);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpHosts, wp_hosts_free)
