/* proxy/forward/host_changes.h: the thread that carries out what the user chooses for a host on the start
 * page, off the event loops. Threads: wp_host_changes_submit is for any. */
#pragma once
#include "proxy/context/context.h"

typedef enum {
    WP_HOST_LEAVE_ALONE,
    WP_HOST_READ_AGAIN,
    WP_HOST_FORGET,
} WpHostAction;

typedef struct {
    WpHostAction action;
    char *host; /* as wp_host_of gives it */
    const WpSite *site;
    WpLoop *loop; /* on_done runs there */
    void (*on_done)(void *change);
    GError *error; /* the outcome */
} WpHostChange;

WpHostChanges *wp_host_changes_start(void);
/* Finishes what it has accepted. After the loops have ended, and before the server is closed. */
void wp_host_changes_stop(WpHostChanges *changes);

/* FALSE if too many wait. An accepted change must be left alone until its on_done. */
gboolean wp_host_changes_submit(WpHostChanges *changes, WpHostChange *change);
