#include "proxy/page/reader.h"

#include "core/learn/user_agents.h"
#include "proxy/reload/intake.h"

gboolean wp_reader_declines(const WpExchange *exchange) {
    return !exchange->proxy->settings->is_trial &&
           wp_value_is(wp_request_header(&exchange->request, "Sec-GPC"), "1");
}

gboolean wp_reader_is_counted(const WpExchange *exchange) {
    const char *agent = wp_request_header(&exchange->request, "User-Agent");
    if (exchange->proxy->settings->is_trial)
        return !wp_agent_is_our_crawler(agent);
    return !wp_reader_declines(exchange) && wp_agent_is_reader(agent);
}

WpClient wp_reader_client(const WpExchange *exchange) {
    const char *header = exchange->proxy->settings->privacy.user_header;
    const char *user =
        *header && exchange->is_from_trusted_proxy ? wp_request_header(&exchange->request, header) : NULL;
    if (user && *user)
        return wp_client_named(&exchange->client, user);
    return wp_client_of(&exchange->client, wp_request_header(&exchange->request, "User-Agent"));
}

void wp_reader_report(const WpExchange *exchange, WpAction *action) {
    if (action->event.kind == WP_EVENT_VIEW)
        wp_inspector_note_view(exchange->proxy->passing, &action->page, &action->referrer);
    action->event.time = g_get_real_time() / 1000;
    action->client = wp_reader_client(exchange);
    wp_intake_offer(exchange->proxy->intake, action);
}
