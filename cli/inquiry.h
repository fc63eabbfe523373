/* cli/inquiry.h: puts one of the API's questions to a store, with no server. */
#pragma once
#include "admin/api/call.h"
#include "cli/owner.h"

typedef struct {
    WpOwner owner;
    WpHistory *history;
    GPtrArray *params;
    WpApiCall call;
} WpInquiry;

/* `params` are names and values in turn, up to a NULL name; one whose value is NULL is left out. */
gboolean wp_inquiry_open(WpInquiry *inquiry, const WpSettings *settings, const char *const *params,
                         GError **error);
void wp_inquiry_close(WpInquiry *inquiry);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpInquiry, wp_inquiry_close)
