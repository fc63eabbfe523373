/* core/learn/user_agents.h: tells people from programs by the User-Agent that they send. */
#pragma once
#include <glib.h>

/* FALSE for crawlers, monitors, link previews, headless browsers, HTTP libraries, and no name at all. */
gboolean wp_agent_is_reader(const char *user_agent);

gboolean wp_agent_is_our_crawler(const char *user_agent);
