/* proxy/admission.h: who a request is from, and whether they may use the forward proxy. */
#pragma once
#include "proxy/loop/exchange.h"

/* Sets the exchange's `client` and `is_from_trusted_proxy`. */
void wp_admission_identify(WpExchange *exchange);

/* Both reply, and give FALSE, for a client that may not pass. */
gboolean wp_admission_check_address(WpExchange *exchange);
gboolean wp_admission_check_password(WpExchange *exchange);
