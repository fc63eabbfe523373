/* cli/browser/profile.h: what differs between browsers: how a profile is made to use the proxy and to trust
 * its authority. Nothing is written outside the profile's folder. */
#pragma once
#include <glib.h>

typedef struct {
    const char *folder;      /* the profile's */
    const char *certificate; /* the authority's PEM file */
    const char *proxy;       /* "http://ADDRESS:PORT" */
    const char *admin;       /* likewise; the browser goes there directly */
    const char *start_page;
} WpProfile;

typedef struct {
    /* While the browser does not run. */
    gboolean (*prepare)(const WpProfile *profile, GError **error);
    void (*add_options)(const WpProfile *profile, GStrvBuilder *command);
    /* The link in the profile whose target ends with the id of the process that has it open. */
    const char *lock;
    int closing_signal; /* at which it saves the profile and exits */
} WpBrowserKind;

extern const WpBrowserKind wp_chromium, wp_firefox;

/* The certificate's DER bytes in Base64. */
char *wp_profile_certificate(const WpProfile *profile, GError **error);
