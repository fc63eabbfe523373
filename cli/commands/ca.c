#include <stdio.h>

#include "cli/call.h"
#include "cli/output.h"
#include "proxy/forward/authority.h"

/* Newer versions keep their store with the user's data, but prefer the old place once it exists: making
 * that folder would hide the certificates that they hold. */
static char *chromium_store(void) {
    g_autofree char *old = g_build_filename(g_get_home_dir(), ".pki", "nssdb", NULL);
    g_autofree char *newer = g_build_filename(g_get_user_data_dir(), "pki", "nssdb", NULL);
    gboolean uses_newer = !g_file_test(old, G_FILE_TEST_IS_DIR) && g_file_test(newer, G_FILE_TEST_IS_DIR);
    return g_shell_quote(uses_newer ? newer : old);
}

static void print_advice(const char *certificate, const char *folder, gboolean is_new, gboolean is_named) {
    g_autofree char *file = g_shell_quote(certificate);
    g_autofree char *place = g_shell_quote(folder);
    g_autofree char *store = chromium_store();
    printf("%s %s\n"
           "Whoever has the key in that folder can pose as any site to a browser that trusts it.\n\n"
           "Trust it in the browser that you use with the proxy:\n"
           "  Chromium, Chrome on Linux (certutil is in libnss3-tools):\n"
           "    mkdir -p %s\n"
           "    certutil -d sql:%s -A -t C,, -n wornpath -i %s\n"
           "  Firefox: Settings, Privacy & Security, View Certificates, Authorities, Import\n"
           "  curl: --cacert %s\n\n"
           "Then list the hosts to open:\n"
           "  wornpath try --set forward.intercept=docs.example.org%s%s\n",
           is_new ? "Made an authority in" : "There is an authority already in", folder, store, store, file,
           file, is_named ? " --set forward.ca=" : "", is_named ? place : "");
}

static gboolean run(WpCall *call, GError **error) {
    if (!wp_call_read(call, NULL, NULL, error))
        return FALSE;
    g_autofree char *folder = wp_authority_folder(call->settings->forward.ca);
    g_autofree char *certificate = g_build_filename(folder, WP_AUTHORITY_CERTIFICATE, NULL);
    gboolean is_new = !g_file_test(certificate, G_FILE_TEST_EXISTS);
    if (is_new && !wp_authority_create(folder, error))
        return FALSE;
    g_autoptr(WpAuthority) authority = wp_authority_load(folder, error);
    if (!authority)
        return FALSE;
    g_autofree char *shown = wp_printable(certificate);
    if (call->wants_json)
        wp_print_json(json_pack("{ss sb}", "certificate", shown, "created", is_new));
    else
        print_advice(certificate, folder, is_new, *call->settings->forward.ca != '\0');
    return TRUE;
}

const WpCommand wp_ca_command = {
    .name = "ca",
    .arguments = "",
    .summary = "Makes the local authority that opens HTTPS hosts, and says how to trust it.",
    .details = "It lies in the folder forward.ca. One that exists is kept. browse needs none of this: it\n"
               "has an authority of its own, which only its own browser profile trusts.\n",
    .run = run,
};
