/* admin/api/playground.h: a search with its working shown. Nothing is learned from it. */
#pragma once
#include "admin/api/call.h"

json_t *wp_api_playground(const WpApiCall *call, GError **error);
