/* proxy/forward/start_page.h: the start page of browse, and the choices that its forms send. */
#pragma once
#include "proxy/context/context.h"

#define WP_START_ORIGIN "https://" WP_OWN_HOST

/* `query` is what follows the "?" of the target, or "". */
void wp_start_page_endpoint(WpExchange *exchange, const char *query);

/* For a POST to the same address. */
void wp_start_page_take_form(WpExchange *exchange);
