#include "proxy/settings.h"

WpCrawlPlan wp_settings_crawl_plan(const WpSettings *settings) {
    return (WpCrawlPlan){
        .via_keeps_host = settings->origin.host == WP_HOST_KEEP,
        .ca_file = *settings->origin.ca_file ? settings->origin.ca_file : NULL,
        .open_prefixes = (const char *const *)settings->privacy.open_prefixes,
        .settings = &settings->crawl.rounds,
        .reading = &settings->crawl.reading,
    };
}

WpFollowPlan wp_settings_follow_plan(const WpSettings *settings) {
    return (WpFollowPlan){.learn = &settings->learn,
                          .open_prefixes = (const char *const *)settings->privacy.open_prefixes};
}
