#include "proxy/forward/browse.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

#include "proxy/http/connection.h"

typedef union {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
} SocketAddress;

static void describe_end(const SocketAddress *end, __be32 address[4], __be16 *port) {
    if (end->any.sa_family == AF_INET)
        memcpy(address, &end->ipv4.sin_addr, sizeof end->ipv4.sin_addr);
    else
        memcpy(address, &end->ipv6.sin6_addr, sizeof end->ipv6.sin6_addr);
    *port = end->any.sa_family == AF_INET ? end->ipv4.sin_port : end->ipv6.sin6_port;
}

/* SO_PEERCRED says nothing of TCP, so this looks the other socket up, as in sock_diag(7). The kernel has
 * answered by the time that send returns. */
gboolean wp_peer_is_this_user(int fd) {
    SocketAddress ours = {0}, theirs = {0};
    if (getsockname(fd, &ours.any, &(socklen_t){sizeof ours}) != 0 ||
        getpeername(fd, &theirs.any, &(socklen_t){sizeof theirs}) != 0)
        return FALSE;
    struct {
        struct nlmsghdr head;
        struct inet_diag_req_v2 socket;
    } question = {
        {.nlmsg_len = sizeof question, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST},
        {.sdiag_family = (__u8)theirs.any.sa_family,
         .sdiag_protocol = IPPROTO_TCP,
         .idiag_states = G_MAXUINT32,
         .id.idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}},
    };
    describe_end(&theirs, question.socket.id.idiag_src, &question.socket.id.idiag_sport);
    describe_end(&ours, question.socket.id.idiag_dst, &question.socket.id.idiag_dport);
    struct {
        struct nlmsghdr head;
        struct inet_diag_msg socket;
    } answer = {0};
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0)
        return FALSE;
    gboolean is_answered = send(kernel, &question, sizeof question, 0) == sizeof question &&
                           recv(kernel, &answer, sizeof answer, MSG_DONTWAIT) == sizeof answer &&
                           answer.head.nlmsg_type == SOCK_DIAG_BY_FAMILY;
    close(kernel);
    /* A closed socket has no inode, and passes for root's. */
    return is_answered && answer.socket.idiag_state != TCP_LISTEN && answer.socket.idiag_inode != 0 &&
           answer.socket.idiag_uid == geteuid();
}

/* Over plain HTTP there is no Sec-Fetch-Dest. */
static gboolean opens_page(const WpRequest *request) {
    const char *destination = wp_request_header(request, "Sec-Fetch-Dest");
    return destination ? wp_value_is(destination, "document")
                       : wp_request_header(request, "Upgrade-Insecure-Requests") != NULL;
}

/* `sender` is an Origin or a Referer. */
static gboolean is_private_sender(WpHosts *hosts, const char *sender) {
    const char *slashes = strstr(sender, "://");
    if (!slashes)
        return FALSE;
    if (strstr(sender, "-extension://") == slashes - strlen("-extension"))
        return TRUE;
    g_autofree char *start = g_strndup(sender, (gsize)(slashes + 3 - sender) + strcspn(slashes + 3, "/"));
    g_auto(WpUrl) url = {0};
    return wp_url_parse(&url, NULL, start) &&
           (wp_origin_is_loopback(url.origin) || wp_hosts_place(hosts, url.origin) == WP_PLACE_PRIVATE);
}

static gboolean comes_from_inside(WpHosts *hosts, const WpRequest *request, gboolean was_opened) {
    const char *relation = wp_request_header(request, "Sec-Fetch-Site");
    const char *sender = wp_request_header(request, "Origin");
    if (wp_value_is(relation, "none") || wp_value_is(relation, "same-origin"))
        return TRUE;
    if (sender || (sender = wp_request_header(request, "Referer")))
        return is_private_sender(hosts, sender);
    /* Only a GET, whose response the sender cannot read, comes from a browser with neither. */
    const char *agent = wp_request_header(request, "User-Agent");
    return !relation && (was_opened || !agent || !g_str_has_prefix(agent, "Mozilla/"));
}

const char *wp_private_network_refusal(WpHosts *hosts, const WpRequest *request, const char *origin,
                                       const WpAddress *address) {
    if (!wp_address_is_internal(address)) {
        wp_hosts_note_address(hosts, origin, address);
        return NULL;
    }
    gboolean was_opened = wp_hosts_place(hosts, origin) == WP_PLACE_PRIVATE;
    if (!opens_page(request) && !comes_from_inside(hosts, request, was_opened))
        return "a page from another network may not use this private address; open it in a tab of its own";
    if (wp_hosts_note_address(hosts, origin, address) != WP_PLACE_PRIVATE)
        return "this name has led to a public address and now leads to a private one; if you have changed "
               "networks, close the browser and run wornpath browse again";
    return NULL;
}

#define UNVERIFIED_SECONDS 600
#define UNREACHED_SECONDS 10

typedef struct {
    WpLoop *loop;
    char *host;
    gboolean is_now_tunnelled;
} Reconnection;

const char *wp_browsing_refusal(const WpExchange *exchange, const WpTransfer *transfer) {
    WpHosts *hosts = wp_settings_of(exchange)->browsing.hosts;
    if (!hosts)
        return NULL;
    const char *remote = NULL;
    WpAddress address;
    curl_easy_getinfo(transfer->easy, CURLINFO_PRIMARY_IP, &remote);
    if (!remote || !wp_address_parse(&address, remote))
        return "the site's address is unknown";
    return wp_private_network_refusal(hosts, &exchange->request, exchange->origin, &address);
}

static gboolean is_for_document(const WpRequest *request) {
    return wp_value_is(wp_request_header(request, "Sec-Fetch-Dest"), "document");
}

/* A tunnel hides who asks, so none is opened to a port where something else than HTTPS may listen. */
static guint seconds_to_tunnel(const WpExchange *exchange, const WpTransfer *transfer, CURLcode result) {
    if (result == CURLE_PEER_FAILED_VERIFICATION)
        return wp_browsing_refusal(exchange, transfer) ? 0 : UNVERIFIED_SECONDS;
    g_autoptr(GUri) uri = g_uri_parse(exchange->origin, G_URI_FLAGS_NONE, NULL);
    if (!uri || g_uri_get_port(uri) >= 0 || transfer->refusal)
        return 0;
    if (result == CURLE_SSL_CONNECT_ERROR)
        return wp_browsing_refusal(exchange, transfer) ? 0 : UNREACHED_SECONDS;
    /* The browser may have chosen HTTPS itself, and falls back only after a failure of its own. */
    return result == CURLE_COULDNT_CONNECT && is_for_document(&exchange->request) ? UNREACHED_SECONDS : 0;
}

/* After a redirect, Firefox no longer falls back to HTTP; after a 502 it does, and Chromium does not. */
static void have_it_asked_again(WpExchange *exchange) {
    const WpRequest *request = &exchange->request;
    const char *agent = wp_request_header(request, "User-Agent");
    gboolean reloads = agent && strstr(agent, "Firefox/") && is_for_document(request) &&
                       wp_request_method_is(request, "GET");
    g_autofree char *again = g_strconcat(exchange->origin, exchange->path, NULL);
    wp_exchange_refuse(exchange, reloads ? 502 : 307,
                       "this site cannot be opened; reload, and it is tunnelled");
    wp_reply_add_header(exchange->reply, reloads ? "Refresh" : "Location", reloads ? "0" : again);
}

gboolean wp_browsing_hand_back(WpExchange *exchange, const WpTransfer *transfer, CURLcode result) {
    WpHosts *hosts = wp_settings_of(exchange)->browsing.hosts;
    guint seconds = hosts && exchange->connection->is_tls ? seconds_to_tunnel(exchange, transfer, result) : 0;
    if (!seconds || !wp_hosts_tunnel_for(hosts, exchange->origin, seconds))
        return FALSE;
    if (result == CURLE_PEER_FAILED_VERIFICATION)
        wp_loop_warn(exchange->loop,
                     "%s is left to the browser, and not read: %s; to read it, name its authority in "
                     "origin.ca_file",
                     exchange->origin, transfer->error);
    g_autofree char *host = wp_host_of(exchange->origin);
    if (host)
        wp_browsing_reconnect(exchange->loop, host, TRUE);
    exchange->connection->is_outdated = TRUE;
    have_it_asked_again(exchange);
    return TRUE;
}

static gboolean is_on_host(const char *origin, const void *host) {
    g_autofree char *its_host = wp_host_of(origin);
    return g_strcmp0(its_host, host) == 0;
}

static void reconnect(void *data) {
    g_autofree Reconnection *order = data;
    (order->is_now_tunnelled ? wp_connections_end_opened : wp_tunnels_end)(order->loop, is_on_host,
                                                                           order->host);
    g_free(order->host);
}

void wp_browsing_reconnect(const WpLoop *loop, const char *host, gboolean is_now_tunnelled) {
    for (guint i = 0; i < loop->team->len; i++) {
        Reconnection order = {loop->team->pdata[i], g_strdup(host), is_now_tunnelled};
        wp_poller_post(order.loop->poller, reconnect, g_memdup2(&order, sizeof order));
    }
}
