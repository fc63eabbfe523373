#include "cli/inquiry.h"

gboolean wp_inquiry_open(WpInquiry *inquiry, const WpSettings *settings, const char *const *params,
                         GError **error) {
    inquiry->params = g_ptr_array_new_with_free_func(g_free);
    for (; params[0]; params += 2)
        for (int i = 0; params[1] && i < 2; i++)
            g_ptr_array_add(inquiry->params, g_utf8_make_valid(params[i], -1));
    inquiry->owner.history = inquiry->history = wp_history_new();
    if (!wp_owner_open(&inquiry->owner, settings, error))
        return FALSE;
    inquiry->call = (WpApiCall){.settings = settings,
                                .store = inquiry->owner.store,
                                .map = inquiry->owner.map,
                                .history = inquiry->history,
                                .params = inquiry->params,
                                .origin = inquiry->owner.origin,
                                .period.site = inquiry->owner.audience.site};
    return wp_api_read_period(&inquiry->call, error);
}

void wp_inquiry_close(WpInquiry *inquiry) {
    wp_owner_close(&inquiry->owner);
    g_clear_pointer(&inquiry->history, wp_history_free);
    g_clear_pointer(&inquiry->params, g_ptr_array_unref);
}
