/* proxy/relay/addresses.h: in reverse mode, keeps the origin's own address from the reader, and gives the
 * origin the address that it expects. Each returns a new header value, or NULL if this one may stay. */
#pragma once
#include "proxy/loop/exchange.h"

/* For Location, Content-Location, Refresh, Link, Access-Control-Allow-Origin and Set-Cookie. `site` is
 * the origin to write instead. */
char *wp_addresses_for_reader(const WpExchange *exchange, const char *name, const char *value,
                              const char *site);

/* For Origin, Referer and Destination, when Host is rewritten: origins compare them with it. */
char *wp_addresses_for_origin(const WpExchange *exchange, const WpHeader *header);
