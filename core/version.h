/* core/version.h: how the program names itself. */
#pragma once

#define WP_VERSION "0.2.0"
#define WP_AGENT_NAME "wornpath"
#define WP_USER_AGENT WP_AGENT_NAME "/" WP_VERSION " (crawler)"
