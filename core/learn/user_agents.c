#include "core/learn/user_agents.h"

#include <string.h>

#include "core/version.h"

gboolean wp_agent_is_our_crawler(const char *user_agent) {
    return user_agent && g_str_has_prefix(user_agent, WP_AGENT_NAME "/");
}

static gboolean has_any(const char *text, const char *const *words) {
    for (; *words; words++)
        if (strstr(text, *words))
            return TRUE;
    return FALSE;
}

gboolean wp_agent_is_reader(const char *user_agent) {
    /* Most robots pose as Mozilla and then give themselves away by a word or a contact address. */
    static const char *const robots[] = {"crawl",    "spider",    "slurp",       "http://",    "https://",
                                         "@",        "headless",  "phantomjs",   "preview",    "monitor",
                                         "uptime",   "pingdom",   "lighthouse",  "scan",       "archiver",
                                         "fetcher",  "google-",   "googleother", "powershell", "statuscake",
                                         "site24x7", "synthetic", NULL};
    static const char *const tools[] = {"curl",     "wget",   "python",      "http",       "java",
                                        "ruby",     "perl",   "php",         "node",       "axios",
                                        "scrapy",   "check",  "probe",       "feed",       "facebook",
                                        "whatsapp", "slack",  "postman",     "prometheus", "blackbox",
                                        "zabbix",   "nagios", "apachebench", "undici",     NULL};
    if (!user_agent || !*user_agent || g_str_equal(user_agent, "-") || wp_agent_is_our_crawler(user_agent))
        return FALSE;
    char name[512];
    gsize length = 0;
    for (; user_agent[length] && length < sizeof name - 1; length++)
        name[length] = (char)(user_agent[length] | (g_ascii_isupper(user_agent[length]) ? 0x20 : 0));
    name[length] = '\0';

    gboolean is_bot = strstr(name, "bot") && !strstr(name, "cubot"); /* a make of phone */
    return !is_bot && !has_any(name, robots) && (g_str_has_prefix(name, "mozilla/") || !has_any(name, tools));
}
