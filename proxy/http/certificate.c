#include "proxy/http/certificate.h"

#include <pthread.h>
#include <string.h>

#include "core/error.h"

static void certificate_clear(void *data) {
    WpCertificate *certificate = data;
    for (unsigned i = 0; i < certificate->length; i++)
        gnutls_pcert_deinit(&certificate->chain[i]);
    g_clear_pointer(&certificate->key, gnutls_privkey_deinit);
}

void wp_certificate_unref(WpCertificate *certificate) {
    g_atomic_rc_box_release_full(certificate, certificate_clear);
}

static gboolean read_chain(WpCertificate *certificate, const char *file, GError **error) {
    unsigned length = WP_LONGEST_CHAIN;
    int result = gnutls_pcert_list_import_x509_file(certificate->chain, &length, file, GNUTLS_X509_FMT_PEM,
                                                    NULL, NULL, GNUTLS_X509_CRT_LIST_IMPORT_FAIL_IF_EXCEED);
    if (result < 0)
        return wp_fail(error, "cannot read certificates from %s (%s); name a readable PEM file", file,
                       gnutls_strerror(result));
    certificate->length = length;
    return TRUE;
}

static gboolean read_key(WpCertificate *certificate, const char *file, GError **error) {
    gnutls_datum_t text = {0};
    int result = gnutls_load_file(file, &text);
    if (result >= 0 && (result = gnutls_privkey_init(&certificate->key)) >= 0)
        result = gnutls_privkey_import_x509_raw(certificate->key, &text, GNUTLS_X509_FMT_PEM, NULL, 0);
    gnutls_free(text.data);
    return result >= 0 ||
           wp_fail(error, "cannot read a key from %s (%s); name a readable PEM file without a passphrase",
                   file, gnutls_strerror(result));
}

/* During a renewal, one file may be new and the other still old. */
static gboolean key_fits(const WpCertificate *certificate) {
    guint8 ids[2][64];
    size_t lengths[2] = {sizeof ids[0], sizeof ids[1]};
    gnutls_pubkey_t public_key = NULL;
    gboolean has_ids = gnutls_pubkey_init(&public_key) >= 0 &&
                       gnutls_pubkey_import_privkey(public_key, certificate->key, 0, 0) >= 0 &&
                       gnutls_pubkey_get_key_id(public_key, 0, ids[0], &lengths[0]) >= 0 &&
                       gnutls_pubkey_get_key_id(certificate->chain[0].pubkey, 0, ids[1], &lengths[1]) >= 0;
    gnutls_pubkey_deinit(public_key);
    return has_ids && lengths[0] == lengths[1] && memcmp(ids[0], ids[1], lengths[0]) == 0;
}

WpCertificate *wp_certificate_load(const char *chain_file, const char *key_file, GError **error) {
    g_autoptr(WpCertificate) certificate = g_atomic_rc_box_new0(WpCertificate);
    gboolean ok =
        read_chain(certificate, chain_file, error) && read_key(certificate, key_file, error) &&
        (key_fits(certificate) ||
         wp_fail(error, "the key in %s is not that of the first certificate in %s; name a matching pair",
                 key_file, chain_file));
    return ok ? g_steal_pointer(&certificate) : NULL;
}

WpCertificate *wp_certificate_from(gnutls_x509_crt_t x509, gnutls_x509_privkey_t key) {
    g_autoptr(WpCertificate) certificate = g_atomic_rc_box_new0(WpCertificate);
    if (gnutls_pcert_import_x509(&certificate->chain[0], x509, 0) < 0)
        return NULL;
    certificate->length = 1;
    if (gnutls_privkey_init(&certificate->key) < 0 ||
        gnutls_privkey_import_x509(certificate->key, key, GNUTLS_PRIVKEY_IMPORT_COPY) < 0)
        return NULL;
    return g_steal_pointer(&certificate);
}

struct WpCertificateFile {
    const char *chain_file, *key_file;
    pthread_mutex_t mutex; /* guards the next */
    WpCertificate *certificate;
};

WpCertificateFile *wp_certificate_file_open(const char *chain_file, const char *key_file, GError **error) {
    WpCertificateFile *file = g_new0(WpCertificateFile, 1);
    file->chain_file = chain_file;
    file->key_file = *key_file ? key_file : chain_file;
    pthread_mutex_init(&file->mutex, NULL);
    if (!wp_certificate_file_reload(file, error))
        g_clear_pointer(&file, wp_certificate_file_free);
    return file;
}

void wp_certificate_file_free(WpCertificateFile *file) {
    g_clear_pointer(&file->certificate, wp_certificate_unref);
    pthread_mutex_destroy(&file->mutex);
    g_free(file);
}

gboolean wp_certificate_file_reload(WpCertificateFile *file, GError **error) {
    WpCertificate *fresh = wp_certificate_load(file->chain_file, file->key_file, error);
    if (!fresh)
        return FALSE;
    pthread_mutex_lock(&file->mutex);
    WpCertificate *old = file->certificate;
    file->certificate = fresh;
    pthread_mutex_unlock(&file->mutex);
    g_clear_pointer(&old, wp_certificate_unref);
    return TRUE;
}

WpCertificate *wp_certificate_file_get(WpCertificateFile *file) {
    pthread_mutex_lock(&file->mutex);
    WpCertificate *certificate = g_atomic_rc_box_acquire(file->certificate);
    pthread_mutex_unlock(&file->mutex);
    return certificate;
}
