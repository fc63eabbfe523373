/* proxy/relay/connect.h: forward mode's CONNECT: a blind tunnel, or for a listed host, one that we open. */
#pragma once
#include "proxy/loop/exchange.h"

void wp_connect_begin(WpExchange *exchange);
