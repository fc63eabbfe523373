/* proxy/forward/connect.h: a forward proxy's CONNECT: a blind tunnel, or for a listed host, one that we open.
 */
#pragma once
#include "proxy/context/context.h"

void wp_connect_begin(WpExchange *exchange);
