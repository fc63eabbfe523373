/* proxy/http/certificate.h: a certificate chain with its key, as a TLS handshake needs them.
 * Threads: read-only and reference-counted, so a connection keeps its own while the server's is replaced. */
#pragma once
#include <glib.h>
#include <gnutls/abstract.h>

#define WP_LONGEST_CHAIN 8

typedef struct {
    gnutls_pcert_st chain[WP_LONGEST_CHAIN];
    unsigned length;
    gnutls_privkey_t key;
} WpCertificate;

/* From PEM files, the server's own certificate first. */
WpCertificate *wp_certificate_load(const char *chain_file, const char *key_file, GError **error);
/* Copies both. NULL on failure. */
WpCertificate *wp_certificate_from(gnutls_x509_crt_t x509, gnutls_x509_privkey_t key);

void wp_certificate_unref(WpCertificate *certificate);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpCertificate, wp_certificate_unref)

/* A certificate that can be read again while it is in use. Threads: any. */
typedef struct WpCertificateFile WpCertificateFile;

/* `key_file` is "" if the key is in the same one. The names
 * outlive it. */
WpCertificateFile *wp_certificate_file_open(const char *chain_file, const char *key_file, GError **error);
void wp_certificate_file_free(WpCertificateFile *file);
/* On failure the old one stays. */
gboolean wp_certificate_file_reload(WpCertificateFile *file, GError **error);
/* A new reference. */
WpCertificate *wp_certificate_file_get(WpCertificateFile *file);
