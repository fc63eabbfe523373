#include "ingest/trust.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509_STORE, X509_STORE_free)

struct WpTrust {
    char *path;
    gboolean is_folder;
    pthread_mutex_t mutex; /* guards the rest; OpenSSL guards what is in the store */
    struct stat as_read;
    X509_STORE *store; /* NULL while deferred */
};

static char *system_folder(void) {
    CURL *easy = curl_easy_init();
    char *folder = NULL;
    curl_easy_getinfo(easy, CURLINFO_CAPATH, &folder);
    char *copy = g_strdup(folder ? folder : X509_get_default_cert_dir());
    curl_easy_cleanup(easy);
    return copy;
}

/* OpenSSL's own look-up in a folder would read files during a handshake. */
static void load_folder(X509_STORE *store, const char *path) {
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *file = g_build_filename(path, name, NULL);
        if (g_file_test(file, G_FILE_TEST_IS_REGULAR))
            X509_STORE_load_file(store, file);
    }
}

static gboolean load_file(X509_STORE *store, const char *path, GError **error) {
    if (access(path, R_OK) != 0)
        return wp_refuse(error, "origin.ca_file %s cannot be read: %s; name a PEM file of certificates", path,
                         g_strerror(errno));
    return (g_file_test(path, G_FILE_TEST_IS_REGULAR) && X509_STORE_load_file(store, path)) ||
           wp_refuse(
               error,
               "origin.ca_file %s holds no certificate, or a damaged one; name a PEM file of certificates",
               path);
}

static struct stat state_of(const char *path) {
    struct stat state;
    return stat(path, &state) == 0 ? state : (struct stat){0};
}

gboolean wp_trust_is_loaded(WpTrust *trust) {
    pthread_mutex_lock(&trust->mutex);
    gboolean is_loaded = trust->store != NULL;
    pthread_mutex_unlock(&trust->mutex);
    return is_loaded;
}

gboolean wp_trust_is_stale(WpTrust *trust) {
    struct stat now = state_of(trust->path);
    pthread_mutex_lock(&trust->mutex);
    struct stat then = trust->store ? trust->as_read : now;
    pthread_mutex_unlock(&trust->mutex);
    return now.st_ino != then.st_ino || now.st_size != then.st_size ||
           now.st_ctim.tv_sec != then.st_ctim.tv_sec || now.st_ctim.tv_nsec != then.st_ctim.tv_nsec;
}

gboolean wp_trust_renew(WpTrust *trust, GError **error) {
    struct stat state = state_of(trust->path); /* first, so that a write during the reading is noticed */
    g_autoptr(X509_STORE) store = X509_STORE_new();
    if (!store)
        g_error("out of memory");
    /* As with libcurl's own store, an intermediate or a server's own certificate may be the anchor. */
    X509_STORE_set_flags(store, X509_V_FLAG_TRUSTED_FIRST | X509_V_FLAG_PARTIAL_CHAIN);
    if (trust->is_folder)
        load_folder(store, trust->path);
    gboolean is_loaded = trust->is_folder || load_file(store, trust->path, error);
    ERR_clear_error();
    pthread_mutex_lock(&trust->mutex);
    trust->as_read = state;
    X509_STORE *old = is_loaded ? trust->store : NULL;
    if (is_loaded)
        trust->store = g_steal_pointer(&store);
    pthread_mutex_unlock(&trust->mutex);
    X509_STORE_free(old); /* open connections hold references of their own */
    return is_loaded;
}

WpTrust *wp_trust_new_deferred(const char *ca_file) {
    WpTrust *trust = g_new0(WpTrust, 1);
    pthread_mutex_init(&trust->mutex, NULL);
    trust->is_folder = !ca_file || !*ca_file;
    trust->path = trust->is_folder ? system_folder() : g_strdup(ca_file);
    return trust;
}

WpTrust *wp_trust_new(const char *ca_file, GError **error) {
    g_autoptr(WpTrust) trust = wp_trust_new_deferred(ca_file);
    return wp_trust_renew(trust, error) ? g_steal_pointer(&trust) : NULL;
}

void wp_trust_free(WpTrust *trust) {
    X509_STORE_free(trust->store);
    pthread_mutex_destroy(&trust->mutex);
    g_free(trust->path);
    g_free(trust);
}

/* libcurl 7.88 fills or replaces the context's own store after this call. A verify store goes before that
 * one, and libcurl leaves it alone. */
static gboolean lend_store(WpTrust *trust, SSL_CTX *context) {
    pthread_mutex_lock(&trust->mutex);
    gboolean is_set = trust->store && SSL_CTX_set1_verify_cert_store(context, trust->store);
    pthread_mutex_unlock(&trust->mutex);
    return is_set;
}

CURLcode wp_trust_prepare_context(WpTrust *trust, void *context) {
    /* A tunnel repeats a blocked write from a copy of its bytes. */
    SSL_CTX_set_mode(context, SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    gboolean is_set =
        lend_store(trust, context) || (wp_trust_renew(trust, NULL) && lend_store(trust, context));
    return is_set ? CURLE_OK : CURLE_SSL_CACERT_BADFILE;
}

static CURLcode prepare_context(G_GNUC_UNUSED CURL *easy, void *context, void *trust) {
    return wp_trust_prepare_context(trust, context);
}

void wp_trust_apply(WpTrust *trust, CURL *easy) {
    curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    /* A resumed session is not verified again, so it would outlast its authority's removal. */
    curl_easy_setopt(easy, CURLOPT_SSL_SESSIONID_CACHE, 0L);
    if (curl_easy_setopt(easy, CURLOPT_SSL_CTX_FUNCTION, prepare_context) != CURLE_OK)
        g_error("this libcurl is not built for OpenSSL; build wornpath with libcurl4-openssl-dev");
    curl_easy_setopt(easy, CURLOPT_SSL_CTX_DATA, trust);
}
