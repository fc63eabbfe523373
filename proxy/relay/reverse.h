/* proxy/relay/reverse.h: relaying to a site's origin. The origin's own address is kept from the reader, and
 * the origin is told who asks, at the address that it expects. */
#pragma once
#include "proxy/context/context.h"

extern const WpRelayRules wp_reverse_rules;
