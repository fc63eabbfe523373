/* proxy/watch/notes.h: all that a loop tells the meter, the signs, the outcomes and the access log.
 * Threads: the loop's own. */
#pragma once
#include "core/url.h"
#include "proxy/http/message.h"
#include "proxy/loop/exchange.h"

/* Once the request is routed, and once it has ended. */
void wp_note_begin(WpExchange *exchange);
void wp_note_end(WpExchange *exchange);

/* Status 0: the origin gave no answer that can be passed on. */
void wp_note_origin(const WpExchange *exchange, guint status);

/* What became of an answer that might have been a page. `url` is empty if it was not worked out. */
void wp_note_page(const WpExchange *exchange, const WpUrl *url, const WpResponse *response, WpSkip skip);

/* A counted reader's view. */
void wp_note_view(const WpExchange *exchange);
