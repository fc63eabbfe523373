#include "proxy/forward/authority.h"

#include <errno.h>
#include <gio/gio.h>
#include <gnutls/crypto.h>
#include <gnutls/x509.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "core/error.h"

#define DAY ((time_t)86400)
#define AUTHORITY_DAYS (5 * 365)
#define LEAF_DAYS 7

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(gnutls_x509_crt_t, gnutls_x509_crt_deinit, NULL)
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(gnutls_x509_privkey_t, gnutls_x509_privkey_deinit, NULL)

struct WpAuthority {
    pthread_mutex_t mutex; /* GnuTLS may re-encode the issuer as it reads it */
    WpCertificate *signer;
    gnutls_x509_crt_t issuer;
    gnutls_x509_privkey_t leaf_key; /* made at the start, and never on disk */
};

char *wp_authority_folder(const char *setting) {
    return *setting ? g_canonicalize_filename(setting, NULL)
                    : g_build_filename(g_get_user_data_dir(), "wornpath", "ca", NULL);
}

static gboolean make_key(gnutls_x509_privkey_t *key) {
    return gnutls_x509_privkey_init(key) >= 0 &&
           gnutls_x509_privkey_generate(*key, GNUTLS_PK_ECDSA,
                                        GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1), 0) >= 0;
}

static gboolean begin_certificate(gnutls_x509_crt_t *certificate, gnutls_x509_privkey_t key, const char *name,
                                  int days) {
    guint8 serial[16];
    guint8 key_id[64];
    size_t key_id_length = sizeof key_id;
    if (gnutls_rnd(GNUTLS_RND_NONCE, serial, sizeof serial) < 0 || gnutls_x509_crt_init(certificate) < 0)
        return FALSE;
    serial[0] = (serial[0] & 0x3f) | 0x40; /* positive, with no leading zero */
    gnutls_x509_crt_t made = *certificate;
    return gnutls_x509_crt_set_version(made, 3) >= 0 &&
           gnutls_x509_crt_set_serial(made, serial, sizeof serial) >= 0 &&
           gnutls_x509_crt_set_activation_time(made, time(NULL) - DAY) >= 0 &&
           gnutls_x509_crt_set_expiration_time(made, time(NULL) + days * DAY) >= 0 &&
           gnutls_x509_crt_set_dn_by_oid(made, GNUTLS_OID_X520_COMMON_NAME, 0, name,
                                         (unsigned)strlen(name)) >= 0 &&
           gnutls_x509_crt_set_key(made, key) >= 0 &&
           gnutls_x509_crt_get_key_id(made, 0, key_id, &key_id_length) >= 0 &&
           gnutls_x509_crt_set_subject_key_id(made, key_id, key_id_length) >= 0;
}

/* Frees the text. */
static gboolean write_new_file(const char *folder, const char *name, gnutls_datum_t text,
                               GFileCreateFlags flags, GError **error) {
    g_autoptr(GFile) file = g_file_new_build_filename(folder, name, NULL);
    g_autoptr(GError) failure = NULL;
    g_autoptr(GFileOutputStream) out = g_file_create(file, flags, NULL, &failure);
    gboolean ok =
        out && g_output_stream_write_all(G_OUTPUT_STREAM(out), text.data, text.size, NULL, NULL, &failure) &&
        g_output_stream_close(G_OUTPUT_STREAM(out), NULL, &failure);
    gnutls_free(text.data);
    return ok || wp_fail(error, "%s; name another folder with --set forward.ca=FOLDER", failure->message);
}

gboolean wp_authority_create(const char *folder, GError **error) {
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return wp_fail(error, "cannot make %s: %s; name another folder with --set forward.ca=FOLDER", folder,
                       g_strerror(errno));
    g_auto(gnutls_x509_privkey_t) key = NULL;
    g_auto(gnutls_x509_crt_t) certificate = NULL;
    g_autofree char *name = g_strdup_printf("wornpath local authority %08x", g_random_int());
    gnutls_datum_t text = {0};
    if (!make_key(&key) || !begin_certificate(&certificate, key, name, AUTHORITY_DAYS) ||
        gnutls_x509_crt_set_basic_constraints(certificate, TRUE, 0) < 0 ||
        gnutls_x509_crt_set_key_usage(certificate, GNUTLS_KEY_KEY_CERT_SIGN) < 0 ||
        gnutls_x509_crt_set_key_purpose_oid(certificate, GNUTLS_KP_TLS_WWW_SERVER, FALSE) < 0 ||
        gnutls_x509_crt_sign2(certificate, certificate, key, GNUTLS_DIG_SHA256, 0) < 0 ||
        gnutls_x509_privkey_export2_pkcs8(key, GNUTLS_X509_FMT_PEM, NULL, GNUTLS_PKCS_PLAIN, &text) < 0)
        return wp_fail(error, "GnuTLS could not make an authority; check its system policy");
    if (!write_new_file(folder, WP_AUTHORITY_KEY, text, G_FILE_CREATE_PRIVATE, error))
        return FALSE;
    if (gnutls_x509_crt_export2(certificate, GNUTLS_X509_FMT_PEM, &text) < 0)
        return wp_fail(error, "GnuTLS could not write the authority's certificate; check its system policy");
    return write_new_file(folder, WP_AUTHORITY_CERTIFICATE, text, G_FILE_CREATE_NONE, error);
}

static gboolean load(WpAuthority *authority, const char *folder, GError **error) {
    g_autofree char *certificate_file = g_build_filename(folder, WP_AUTHORITY_CERTIFICATE, NULL);
    g_autofree char *key_file = g_build_filename(folder, WP_AUTHORITY_KEY, NULL);
    struct stat status;
    if (stat(key_file, &status) != 0)
        return wp_fail(error, "forward.intercept needs an authority, but %s: %s; make one with wornpath ca",
                       key_file, g_strerror(errno));
    if (status.st_mode & (S_IRWXG | S_IRWXO))
        return wp_fail(error, "others can read %s, and with it pose as any site; run chmod 600 on it",
                       key_file);
    if (!(authority->signer = wp_certificate_load(certificate_file, key_file, error)))
        return FALSE;
    if (gnutls_pcert_export_x509(&authority->signer->chain[0], &authority->issuer) < 0 ||
        !make_key(&authority->leaf_key))
        return wp_fail(error, "GnuTLS cannot use %s; remove its folder and run wornpath ca",
                       certificate_file);
    if (gnutls_x509_crt_get_expiration_time(authority->issuer) < time(NULL))
        return wp_fail(error, "%s has expired; remove its folder and run wornpath ca", certificate_file);
    return TRUE;
}

WpAuthority *wp_authority_load(const char *folder, GError **error) {
    g_autoptr(WpAuthority) authority = g_new0(WpAuthority, 1);
    pthread_mutex_init(&authority->mutex, NULL);
    return load(authority, folder, error) ? g_steal_pointer(&authority) : NULL;
}

void wp_authority_free(WpAuthority *authority) {
    g_clear_pointer(&authority->signer, wp_certificate_unref);
    g_clear_pointer(&authority->issuer, gnutls_x509_crt_deinit);
    g_clear_pointer(&authority->leaf_key, gnutls_x509_privkey_deinit);
    pthread_mutex_destroy(&authority->mutex);
    g_free(authority);
}

static int set_host(gnutls_x509_crt_t certificate, const char *host) {
    g_autoptr(GInetAddress) address = g_inet_address_new_from_string(host);
    if (!address)
        return gnutls_x509_crt_set_subject_alt_name(certificate, GNUTLS_SAN_DNSNAME, host,
                                                    (unsigned)strlen(host), GNUTLS_FSAN_SET);
    return gnutls_x509_crt_set_subject_alt_name(
        certificate, GNUTLS_SAN_IPADDRESS, g_inet_address_to_bytes(address),
        (unsigned)g_inet_address_get_native_size(address), GNUTLS_FSAN_SET);
}

static WpCertificate *issue(const WpAuthority *authority, const char *host) {
    g_auto(gnutls_x509_crt_t) leaf = NULL;
    guint8 issuer_id[64];
    size_t issuer_id_length = sizeof issuer_id;
    if (!begin_certificate(&leaf, authority->leaf_key, "opened by wornpath", LEAF_DAYS) ||
        set_host(leaf, host) < 0 || gnutls_x509_crt_set_basic_constraints(leaf, FALSE, -1) < 0 ||
        gnutls_x509_crt_set_key_usage(leaf, GNUTLS_KEY_DIGITAL_SIGNATURE) < 0 ||
        gnutls_x509_crt_set_key_purpose_oid(leaf, GNUTLS_KP_TLS_WWW_SERVER, FALSE) < 0 ||
        (gnutls_x509_crt_get_subject_key_id(authority->issuer, issuer_id, &issuer_id_length, NULL) >= 0 &&
         gnutls_x509_crt_set_authority_key_id(leaf, issuer_id, issuer_id_length) < 0) ||
        gnutls_x509_crt_privkey_sign(leaf, authority->issuer, authority->signer->key, GNUTLS_DIG_SHA256, 0) <
            0)
        return NULL;
    return wp_certificate_from(leaf, authority->leaf_key);
}

WpCertificate *wp_authority_issue(WpAuthority *authority, const char *host) {
    pthread_mutex_lock(&authority->mutex);
    WpCertificate *certificate = issue(authority, host);
    pthread_mutex_unlock(&authority->mutex);
    return certificate;
}
