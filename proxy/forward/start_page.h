/* proxy/forward/start_page.h: the start page of browse, and the choices for a host that its forms send. */
#pragma once
#include "proxy/context/context.h"

#define WP_START_ORIGIN "https://" WP_OWN_HOST

/* The thread that carries those choices out, off the event loops. */
WpHostChanges *wp_host_changes_start(void);
/* Finishes what it has accepted. After the loops have ended, and before the server is closed. */
void wp_host_changes_stop(WpHostChanges *changes);

/* `query` is what follows the "?" of the target, or "". */
void wp_start_page_endpoint(WpExchange *exchange, const char *query);
/* For a POST to the same address. */
void wp_start_page_take_form(WpExchange *exchange);
