/* proxy/page/reader.h: the person behind a request, as far as learning is concerned. */
#pragma once
#include "proxy/loop/exchange.h"

/* FALSE for robots, and for readers who ask not to be tracked: nothing of theirs is recorded. */
gboolean wp_reader_is_counted(const WpExchange *exchange);

gboolean wp_reader_declines(const WpExchange *exchange);

WpClient wp_reader_client(const WpExchange *exchange);

/* Gives the learner an action of this reader, now. Takes its addresses. */
void wp_reader_report(const WpExchange *exchange, WpAction *action);
