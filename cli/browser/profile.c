#include "cli/browser/profile.h"

#include <gnutls/gnutls.h>

#include "core/error.h"

char *wp_profile_certificate(const WpProfile *profile, GError **error) {
    g_autofree char *text = NULL;
    gsize length = 0;
    if (!g_file_get_contents(profile->certificate, &text, &length, error))
        return NULL;
    gnutls_datum_t bytes = {0};
    if (gnutls_pem_base64_decode2("CERTIFICATE", &(gnutls_datum_t){(guint8 *)text, (unsigned)length},
                                  &bytes) < 0) {
        g_set_error(error, WP_ERROR, WP_ERROR_FAILED, "%s holds no certificate; remove its folder",
                    profile->certificate);
        return NULL;
    }
    char *encoded = g_base64_encode(bytes.data, bytes.size);
    gnutls_free(bytes.data);
    return encoded;
}
