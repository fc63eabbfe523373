/* proxy/relay/connect.h: forward mode's CONNECT. */
#pragma once
#include "proxy/loop/exchange.h"

void wp_connect_begin(WpExchange *exchange);
