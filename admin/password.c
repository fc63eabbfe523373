#include "admin/password.h"

#include <pthread.h>
#include <sodium.h>
#include <string.h>

#include "core/error.h"
#include "store/owner.h"

/* Argon2id. A made-up password has 100 bits, so it needs no more memory than a small server can spare. */
#define HASH_PASSES 4
#define HASH_BYTES ((size_t)9 * 1024 * 1024)
#define GROUPS 4
#define GROUP_LENGTH 5

/* What memory holds of a password, so that only the first sign-in pays for the slow hash. */
typedef struct {
    gboolean is_set;
    guint8 bytes[crypto_generichash_BYTES];
} Digest;

struct WpPassword {
    const WpSettings *settings;
    guint8 key[crypto_generichash_KEYBYTES];
    gboolean is_from_environment;

    pthread_mutex_t mutex; /* guards the rest */
    Digest of_this_run;
    WpStore *store;
    char *stored_hash;
    Digest of_stored;
};

static Digest digest_of(const WpPassword *password, const char *text) {
    Digest digest = {.is_set = TRUE};
    crypto_generichash(digest.bytes, sizeof digest.bytes, (const guint8 *)text, strlen(text), password->key,
                       sizeof password->key);
    return digest;
}

static gboolean matches(const Digest *known, const Digest *guess) {
    return known->is_set && sodium_memcmp(known->bytes, guess->bytes, sizeof known->bytes) == 0;
}

static char *make_up(void) {
    static const char letters[] = "abcdefghijkmnpqrstuvwxyz23456789";
    GString *text = g_string_new("");
    for (int i = 0; i < GROUPS * GROUP_LENGTH; i++) {
        if (i > 0 && i % GROUP_LENGTH == 0)
            g_string_append_c(text, '-');
        g_string_append_c(text, letters[randombytes_uniform(sizeof letters - 1)]);
    }
    return g_string_free(text, FALSE);
}

/* NULL with no error if the store has one that is not to be replaced. */
static char *make_and_store(WpStore *store, gboolean replaces, GError **error) {
    g_autofree char *text = make_up();
    char hash[crypto_pwhash_STRBYTES];
    if (crypto_pwhash_str(hash, text, strlen(text), HASH_PASSES, HASH_BYTES) != 0) {
        g_set_error(error, WP_ERROR, WP_ERROR_FAILED, "cannot hash a password; free some memory");
        return NULL;
    }
    gboolean is_set = FALSE;
    return wp_store_set_password(store, hash, replaces, &is_set, error) && is_set ? g_steal_pointer(&text)
                                                                                  : NULL;
}

char *wp_password_renew(WpStore *store, GError **error) {
    return make_and_store(store, TRUE, error);
}

WpPassword *wp_password_new(const WpSettings *settings) {
    WpPassword *password = g_new0(WpPassword, 1);
    password->settings = settings;
    crypto_generichash_keygen(password->key);
    pthread_mutex_init(&password->mutex, NULL);
    const char *given = g_getenv(WP_PASSWORD_VARIABLE);
    password->is_from_environment = given && *given;
    if (password->is_from_environment)
        password->of_this_run = digest_of(password, given);
    return password;
}

void wp_password_free(WpPassword *password) {
    g_clear_pointer(&password->store, wp_store_close);
    pthread_mutex_destroy(&password->mutex);
    g_free(password->stored_hash);
    g_free(password);
}

/* The password command may have replaced it, which ends that of this run too. While the store fails, the last
 * one read holds. */
static gboolean read_stored_hash(WpPassword *password, GError **error) {
    if (!password->store)
        password->store = wp_store_open(password->settings->store.db, WP_STORE_AS_IT_IS, error);
    char *hash = NULL;
    if (!password->store || !wp_store_get_password(password->store, &hash, error))
        return FALSE;
    if (g_strcmp0(hash, password->stored_hash) != 0)
        password->of_stored.is_set = password->of_this_run.is_set = FALSE;
    g_free(password->stored_hash);
    password->stored_hash = hash;
    return TRUE;
}

WpNewPassword wp_password_provide(WpPassword *password) {
    WpNewPassword made = {0};
    if (password->is_from_environment)
        return made;
    g_autoptr(GError) error = NULL;
    pthread_mutex_lock(&password->mutex);
    if (read_stored_hash(password, &error) && !password->settings->is_trial && !password->stored_hash)
        made.text = make_and_store(password->store, FALSE, &error); /* another replica may be ahead */
    made.is_kept = made.text != NULL;
    if (password->settings->is_trial || error) {
        made.text = make_up();
        password->of_this_run = digest_of(password, made.text);
    }
    pthread_mutex_unlock(&password->mutex);
    if (error && !password->settings->is_trial)
        g_warning("the admin password holds for this run only: %s", error->message);
    return made;
}

static gboolean is_the_stored_one(WpPassword *password, const char *guess, const Digest *digest) {
    if (!password->of_stored.is_set && password->stored_hash &&
        crypto_pwhash_str_verify(password->stored_hash, guess, strlen(guess)) == 0)
        password->of_stored = *digest;
    return matches(&password->of_stored, digest);
}

gboolean wp_password_is(WpPassword *password, const char *guess) {
    Digest digest = digest_of(password, guess);
    pthread_mutex_lock(&password->mutex);
    if (!password->is_from_environment)
        read_stored_hash(password, NULL);
    gboolean is_right =
        matches(&password->of_this_run, &digest) || is_the_stored_one(password, guess, &digest);
    pthread_mutex_unlock(&password->mutex);
    return is_right;
}
