#include "proxy/browsing/peer.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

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
