#include "core/never_stored.h"

#include <string.h>

#define WORD_SIZE 40

/* Lower case, without the separators in which "sign_out", "sign-out" and "SignOut" differ. */
static void fold(const char *text, gsize length, char word[WORD_SIZE]) {
    gsize used = 0;
    for (gsize i = 0; i < length && used < WORD_SIZE - 1; i++) {
        if (length - i >= 3 && g_ascii_strncasecmp(text + i, "%3A", 3) == 0) {
            word[used++] = ':';
            i += 2;
        } else if (length - i >= 3 && g_ascii_strncasecmp(text + i, "%2F", 3) == 0) {
            word[used++] = '/';
            i += 2;
        } else if (text[i] != '-' && text[i] != '_') {
            word[used++] = g_ascii_tolower(text[i]);
        }
    }
    word[used] = '\0';
}

/* `list` has a space on either side of every word. */
static gboolean is_listed(const char *list, const char *word) {
    char padded[WORD_SIZE + 2] = " ";
    char *end = stpcpy(padded + 1, word);
    end[0] = ' ';
    end[1] = '\0';
    return strstr(list, padded) != NULL;
}

static gboolean is_action(const char *word) {
    return is_listed(" login logon signin logout logoff signout wplogin special:userlogin special:userlogout"
                     " reset resetpassword passwordreset forgotpassword lostpassword resendpwd"
                     " special:passwordreset confirm confirmation confirmemail special:confirmemail"
                     " verifyemail magiclink unsubscribe delete destroy addtocart ",
                     word);
}

static gboolean is_cart_action(const char *word) {
    return is_listed(" add remove ", word);
}

/* logout.php acts, where login.html is a page of a manual. */
static gboolean is_action_segment(char *word) {
    char *extension = strrchr(word, '.');
    if (extension && is_listed(" php asp aspx jsp cgi do action ", extension + 1))
        *extension = '\0';
    return is_action(word);
}

static gboolean is_secret_name(const char *name) {
    static const char *const endings[] = {"token",  "secret",    "password",  "signature", "apikey",
                                          "sessid", "sessionid", "accesskey", "nonce",     "credential"};
    for (gsize i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(name, endings[i]))
            return TRUE;
    return is_listed(
        " key auth authkey pass passwd pwd pwauth sig sid session sesskey sectok otp jwt csrf xsrf"
        " ticket samlrequest samlresponse ",
        name);
}

static gboolean is_secret_or_action(const char *parameter, gsize length, gboolean secrets_count) {
    gsize name_length = MIN(length, strcspn(parameter, "="));
    gsize value_length = name_length < length ? length - name_length - 1 : 0;
    char name[WORD_SIZE];
    char value[WORD_SIZE];
    fold(parameter, name_length, name);
    fold(parameter + length - value_length, value_length, value);
    if ((secrets_count && is_secret_name(name)) || is_action(name))
        return TRUE;
    if (g_str_equal(name, "code")) /* a sign-in code is long, a product's or a country's is not */
        return secrets_count && value_length >= 16;
    if (g_str_equal(name, "title"))
        return strchr(value, ':') && is_action(value);
    /* "account/logout" and "user.logout" end in what they do. */
    const char *verb = value;
    for (const char *c = value; *c; c++)
        verb = *c == '/' || *c == '.' ? c + 1 : verb;
    return is_listed(" do action act cmd op mode task route view ", name) &&
           (is_action(verb) || is_cart_action(verb));
}

static gboolean has_listed_part(const char *path, gboolean secrets_count) {
    gboolean in_query = FALSE;
    gboolean is_in_cart = FALSE;
    for (const char *part = path; *part;) {
        char separator = *part++;
        in_query = in_query || separator == '?';
        gsize length = strcspn(part, in_query ? "&;" : "/?;");
        if (separator == '/') {
            char word[WORD_SIZE];
            fold(part, length, word);
            if (is_action_segment(word) || (is_in_cart && is_cart_action(word)))
                return TRUE;
            is_in_cart = is_listed(" cart basket ", word);
        } else if (is_secret_or_action(part, length, secrets_count)) {
            return TRUE;
        }
        part += length;
    }
    return FALSE;
}

gboolean wp_path_is_never_stored(const char *path) {
    return has_listed_part(path, TRUE);
}

gboolean wp_path_acts(const char *path) {
    return has_listed_part(path, FALSE);
}
