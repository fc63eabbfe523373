#include "site/settings.h"

WpCrawlPlan wp_settings_crawl_plan(const WpSettings *settings) {
    return (WpCrawlPlan){
        .via_keeps_host = settings->origin.host == WP_HOST_KEEP,
        .open_prefixes = (const char *const *)settings->rules.open_prefixes,
        .members = {(const char *const *)settings->rules.member_prefixes, settings->members.credential,
                    (const char *const *)settings->members.queries},
        .settings = &settings->crawl.rounds,
        .reading = &settings->crawl.reading,
    };
}

WpFollowPlan wp_settings_follow_plan(const WpSettings *settings) {
    return (WpFollowPlan){.learn = &settings->learn,
                          .rules = &settings->rules,
                          .keeps_visits = settings->rank.method == WP_RANK_NEIGHBOURS};
}
