/* proxy/forward/authority.h: the local certificate authority with which a forward proxy opens listed hosts.
 * Threads: any. */
#pragma once
#include "proxy/http/certificate.h"

#define WP_AUTHORITY_CERTIFICATE "wornpath-ca.crt"
#define WP_AUTHORITY_KEY "wornpath-ca.key"

typedef struct WpAuthority WpAuthority;

/* The folder that the setting names, or else the user's own. */
char *wp_authority_folder(const char *setting);

/* Fails rather than replace either file. */
gboolean wp_authority_create(const char *folder, GError **error);

/* Refuses a key that others can read. */
WpAuthority *wp_authority_load(const char *folder, GError **error);
void wp_authority_free(WpAuthority *authority);

/* For a host name or an address. NULL on failure. */
WpCertificate *wp_authority_issue(WpAuthority *authority, const char *host);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpAuthority, wp_authority_free)
