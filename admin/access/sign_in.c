#include "admin/access/sign_in.h"

#include <pthread.h>
#include <sodium.h>

#include "core/rate.h"

#define FAILURES_AT_ONCE 10
#define FAILURE_INTERVAL (WP_SIGN_IN_RETRY_SECONDS * G_TIME_SPAN_SECOND)
/* Addresses share these, so that having many does not give many more guesses. */
#define ALLOWANCES 64
#define KNOWN_CLIENTS 64
#define SLOW_TURN (100 * G_TIME_SPAN_MILLISECOND)

struct WpSignIns {
    WpPassword *password;
    guint8 key[crypto_shorthash_KEYBYTES];
    pthread_mutex_t slow_lane;

    pthread_mutex_t mutex; /* guards the rest */
    WpRate failures[ALLOWANCES];
    guint64 known[KNOWN_CLIENTS]; /* an address and a User-Agent that have signed in */
    guint next_known;
};

WpSignIns *wp_sign_ins_new(WpPassword *password) {
    WpSignIns *sign_ins = g_new0(WpSignIns, 1);
    sign_ins->password = password;
    crypto_shorthash_keygen(sign_ins->key);
    pthread_mutex_init(&sign_ins->slow_lane, NULL);
    pthread_mutex_init(&sign_ins->mutex, NULL);
    return sign_ins;
}

void wp_sign_ins_free(WpSignIns *sign_ins) {
    pthread_mutex_destroy(&sign_ins->slow_lane);
    pthread_mutex_destroy(&sign_ins->mutex);
    g_free(sign_ins);
}

static guint64 hash_of(const WpSignIns *sign_ins, const void *bytes, gsize length) {
    guint64 hash = 0;
    crypto_shorthash((guint8 *)&hash, bytes, length, sign_ins->key);
    return hash;
}

static gboolean is_known(const WpSignIns *sign_ins, guint64 client) {
    for (int i = 0; i < KNOWN_CLIENTS; i++)
        if (sign_ins->known[i] == client)
            return TRUE;
    return FALSE;
}

static WpSignIn judge(WpSignIns *sign_ins, const WpAddress *address, const char *agent, const char *user,
                      const char *guess) {
    guint64 place = hash_of(sign_ins, address, sizeof *address);
    guint64 client = place ^ hash_of(sign_ins, agent, strlen(agent));
    WpRate *failures = &sign_ins->failures[place % ALLOWANCES];

    /* One lock over test and count, or guesses sent together would all pass the limit. */
    pthread_mutex_lock(&sign_ins->mutex);
    WpRate after_failing = *failures;
    gboolean may_fail =
        wp_rate_take(&after_failing, g_get_monotonic_time(), FAILURE_INTERVAL, FAILURES_AT_ONCE);
    gboolean was_known = is_known(sign_ins, client);
    gboolean is_right = (may_fail || was_known) && g_str_equal(user, WP_ADMIN_USER) &&
                        wp_password_is(sign_ins->password, guess);
    if (!is_right)
        *failures = after_failing;
    else if (!was_known)
        sign_ins->known[sign_ins->next_known++ % KNOWN_CLIENTS] = client;
    pthread_mutex_unlock(&sign_ins->mutex);

    /* The owner is never locked out, and so whoever can pass for the owner's browser is only slowed. */
    if (!may_fail && was_known) {
        pthread_mutex_lock(&sign_ins->slow_lane);
        g_usleep(SLOW_TURN);
        pthread_mutex_unlock(&sign_ins->slow_lane);
    }
    return is_right ? WP_SIGN_IN_GOOD : may_fail ? WP_SIGN_IN_WANTED : WP_SIGN_IN_BARRED;
}

WpSignIn wp_sign_in(WpSignIns *sign_ins, struct MHD_Connection *connection) {
    char *guess = NULL;
    char *user = MHD_basic_auth_get_username_password(connection, &guess);
    const char *agent = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "User-Agent");
    WpAddress address = wp_address_from_socket(
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr);
    WpSignIn result =
        user && guess ? judge(sign_ins, &address, agent ? agent : "", user, guess) : WP_SIGN_IN_WANTED;
    MHD_free(user);
    MHD_free(guess);
    return result;
}
