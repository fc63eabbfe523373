#include "core/url.h"

#include <string.h>

#include "core/error.h"
#include "core/network.h"

#define WORD_SIZE 40

/* Lower case, without the separators in which "sign_out", "sign-out" and "SignOut" differ. */
static void fold(const char *text, gsize length, char word[WORD_SIZE]) {
    gsize used = 0;
    for (gsize i = 0; i < length && used < WORD_SIZE - 1; i++) {
        gboolean is_escape = text[i] == '%' && length - i >= 3;
        if (is_escape && g_ascii_strncasecmp(text + i, "%3A", 3) == 0) {
            word[used++] = ':';
            i += 2;
        } else if (is_escape && g_ascii_strncasecmp(text + i, "%2F", 3) == 0) {
            word[used++] = '/';
            i += 2;
        } else if (text[i] != '-' && text[i] != '_') {
            word[used++] = (char)(text[i] | (g_ascii_isupper(text[i]) ? 0x20 : 0));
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

/* Parameters that tell where a reader came from, not which page is meant. */
static gboolean is_tracking_parameter(const char *text, gsize length) {
    static const char *const names[] = {"gclid", "gbraid", "wbraid", "dclid", "fbclid", "msclkid", "yclid",
                                        "twclid", "ttclid", "igshid", "mc_cid", "mc_eid", "_ga", "_gl",
                                        "_hsenc", "_hsmi", "mkt_tok", "srsltid", "gad_source",
                                        /* The words that a site's own search asks a page to mark. */
                                        "highlight", "_highlight", "s[]", "s%5B%5D"};
    gsize name_length = MIN(length, strcspn(text, "="));
    if (name_length > 4 && g_ascii_strncasecmp(text, "utm_", 4) == 0)
        return TRUE;
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        if (strlen(names[i]) == name_length && g_ascii_strncasecmp(text, names[i], name_length) == 0)
            return TRUE;
    return FALSE;
}

/* Browsers disagree on which of these they escape, and a link in a page may escape none. */
static void append_escaped(GString *out, const char *text, gsize length, gboolean in_query) {
    for (const char *c = text; c < text + length; c++) {
        gboolean stray_percent = *c == '%' && !(g_ascii_isxdigit(c[1]) && g_ascii_isxdigit(c[2]));
        if (g_ascii_isalnum(*c) || (g_ascii_isgraph(*c) && !stray_percent && !strchr("\"<>`{}|^\\", *c) &&
                                    !(in_query && *c == '\'')))
            g_string_append_c(out, *c);
        else
            g_string_append_printf(out, "%%%02X", (guchar)*c);
    }
}

static void append_query(GString *out, const char *query) {
    char separator = '?';
    while (query && *query) {
        gsize length = strcspn(query, "&");
        if (length > 0 && !is_tracking_parameter(query, length)) {
            g_string_append_c(out, separator);
            append_escaped(out, query, length, TRUE);
            separator = '&';
        }
        query += length + (query[length] == '&');
    }
}

static char *origin_of(GUri *uri) {
    const char *scheme = g_uri_get_scheme(uri);
    const char *host = g_uri_get_host(uri);
    int default_port = g_str_equal(scheme, "http") ? 80 : g_str_equal(scheme, "https") ? 443 : 0;
    if (!default_port || !host || !*host || g_uri_get_userinfo(uri))
        return NULL;
    gboolean is_ipv6 = strchr(host, ':') != NULL;
    if (is_ipv6 && !g_hostname_is_ip_address(host))
        return NULL;
    GString *origin = g_string_sized_new(48);
    g_string_append(g_string_append(origin, scheme), is_ipv6 ? "://[" : "://");
    for (const char *c = host; *c; c++) {
        if (!g_ascii_isalnum(*c) && !strchr("-._:", *c))
            return g_string_free(origin, TRUE);
        g_string_append_c(origin, g_ascii_tolower(*c));
    }
    if (is_ipv6)
        g_string_append_c(origin, ']');
    int port = g_uri_get_port(uri);
    if (port >= 0 && port != default_port)
        g_string_append_printf(origin, ":%d", port);
    return g_string_free(origin, FALSE);
}

/* GLib would keep the first sign of "%%661" and decode the second, which makes a new escape, "%f1". */
static GString *escape_stray_percents(const char *text) {
    GString *escaped = g_string_sized_new(strlen(text));
    for (const char *c = text; *c; c++) {
        g_string_append_c(escaped, *c);
        if (*c == '%' && !(g_ascii_isxdigit(c[1]) && g_ascii_isxdigit(c[2])))
            g_string_append(escaped, "25");
    }
    return escaped;
}

static gboolean parse_whole(WpUrl *url, const char *base, const char *text) {
    const GUriFlags flags = G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_ENCODED_PATH | G_URI_FLAGS_ENCODED_QUERY |
                            G_URI_FLAGS_ENCODED_FRAGMENT;
    *url = (WpUrl){0};
    if (strnlen(text, WP_URL_MAX_BYTES + 1) > WP_URL_MAX_BYTES)
        return FALSE;
    g_autoptr(GUri) base_uri = base ? g_uri_parse(base, flags, NULL) : NULL;
    g_autoptr(GString) escaped = strchr(text, '%') ? escape_stray_percents(text) : NULL;
    g_autoptr(GUri) uri = g_uri_parse_relative(base_uri, escaped ? escaped->str : text, flags, NULL);
    g_autofree char *origin = uri ? origin_of(uri) : NULL;
    if (!origin)
        return FALSE;

    const char *raw_path = *g_uri_get_path(uri) ? g_uri_get_path(uri) : "/";
    if (*raw_path != '/') /* GLib ends a host at a semicolon, and browsers do not */
        return FALSE;
    g_autoptr(GString) path = g_string_sized_new(64);
    append_escaped(path, raw_path, strlen(raw_path), FALSE);
    gsize folder = wp_path_folder_length(path->str);
    gsize name_length = path->len - folder;
    gboolean names_index =
        g_str_equal(path->str + folder, "index.html") || g_str_equal(path->str + folder, "index.htm");
    append_query(path, g_uri_get_query(uri));
    if (strlen(origin) + path->len > WP_URL_MAX_BYTES)
        return FALSE;
    if (names_index) {
        url->spelling = g_strdup(path->str);
        g_string_erase(path, (gssize)folder, (gssize)name_length);
    }
    url->origin = g_steal_pointer(&origin);
    url->path = g_string_free(g_steal_pointer(&path), FALSE);
    return TRUE;
}

char *wp_path_without_parameters(const char *path, WpParameterTest is_dropped, void *data) {
    if (!strchr(path, '='))
        return NULL;
    g_autoptr(GString) kept = g_string_new("");
    gboolean in_query = FALSE, has_query = FALSE, has_dropped = FALSE;
    for (const char *part = path; *part;) {
        char separator = *part++;
        in_query = in_query || separator == '?';
        gsize length = strcspn(part, in_query ? "&;" : "/?;");
        g_autofree char *parameter = in_query || separator == ';' ? g_strndup(part, length) : NULL;
        if (parameter && is_dropped(parameter, data)) {
            has_dropped = TRUE;
        } else {
            g_string_append_c(kept, in_query && !has_query ? '?' : separator);
            g_string_append_len(kept, part, (gssize)length);
            has_query = in_query;
        }
        part += length;
    }
    return has_dropped ? g_string_free(g_steal_pointer(&kept), FALSE) : NULL;
}

/* Takes `path`, and gives whether there is one. What was cut from it may have hidden a dot segment or an
 * index.html. */
static gboolean replace_path(WpUrl *url, char *path) {
    g_autofree char *address = path ? g_strconcat(url->origin, path, NULL) : NULL;
    g_free(path);
    WpUrl shorter;
    if (!address || !parse_whole(&shorter, NULL, address))
        return FALSE;
    wp_url_clear(url);
    *url = shorter;
    return TRUE;
}

gboolean wp_url_drop_parameters(WpUrl *url, WpParameterTest is_dropped, void *data) {
    return replace_path(
        url, wp_path_without_parameters(url->spelling ? url->spelling : url->path, is_dropped, data));
}

#define SHORTEST_SESSION_ID 16

/* Such as opening-keynote-2026. An id has capitals, no joints, or only hexadecimal digits. */
static gboolean is_slug(const char *value) {
    return strpbrk(value, "-_") && !strpbrk(value, G_CSET_A_2_Z) && strpbrk(value, "ghijklmnopqrstuvwxyz");
}

/* Some names are one program's own. Others may number a story or a conference's session. */
static gboolean is_session_id(const char *parameter, G_GNUC_UNUSED void *data) {
    gsize name_length = strcspn(parameter, "=");
    char name[WORD_SIZE];
    fold(parameter, name_length, name);
    if (is_listed(" jsessionid phpsessid oscsid zenid xtcsid modsid forcesid cfid cftoken cgisessid"
                  " asp.netsessionid ",
                  name) ||
        g_str_has_prefix(name, "aspsessionid"))
        return parameter[name_length] == '=';
    return strlen(parameter + name_length) > SHORTEST_SESSION_ID && !is_slug(parameter + name_length) &&
           (is_listed(" sid sess session ", name) || g_str_has_suffix(name, "sessid") ||
            g_str_has_suffix(name, "sessionid"));
}

/* The length of ASP.NET's "/(S(id))" or "/(X(1)S(id))" if `text` begins with such a folder; else 0. */
static gsize session_folder_length(const char *text) {
    const char *end = text + strlen("/(");
    while (g_ascii_isupper(end[0]) && end[1] == '(' && end[2 + strcspn(end + 2, "()/?")] == ')')
        end += 3 + strcspn(end + 2, ")");
    return end > text + strlen("/(") && g_str_has_prefix(end, ")/") ? (gsize)(end + 1 - text) : 0;
}

/* NULL if it has none. */
static char *without_session_id(const char *path) {
    const char *query = path + strcspn(path, "?");
    for (const char *at = strstr(path, "/("); at && at < query; at = strstr(at + 1, "/("))
        if (session_folder_length(at))
            return g_strdup_printf("%.*s%s", (int)(at - path), path, at + session_folder_length(at));
    return wp_path_without_parameters(path, is_session_id, NULL);
}

gboolean wp_url_parse(WpUrl *url, const char *base, const char *text) {
    if (!parse_whole(url, base, text))
        return FALSE;
    while (replace_path(url, without_session_id(url->spelling ? url->spelling : url->path)))
        continue;
    return TRUE;
}

gboolean wp_address_has_session_id(const char *text) {
    g_auto(WpUrl) url = {0};
    g_autofree char *shorter =
        strpbrk(text, "=(") && parse_whole(&url, "http://site/", text) ? without_session_id(url.path) : NULL;
    return shorter != NULL;
}

gboolean wp_url_take_plain(WpUrl *url, const char *origin, const char *path) {
    const char *end = path;
    while (g_ascii_isalnum(*end) || *end == '/' || *end == '-' || *end == '_' ||
           (*end == '.' && end > path && end[-1] != '/'))
        end++;
    if (*path != '/' || *end || strstr(path, "/index.htm") ||
        strlen(origin) + (gsize)(end - path) > WP_URL_MAX_BYTES)
        return FALSE;
    *url = (WpUrl){g_strdup(origin), g_strdup(path), NULL};
    return TRUE;
}

gboolean wp_url_parse_site(WpUrl *url, const char *text, GError **error) {
    const char *past_password = strrchr(text, '@');
    if (!wp_url_parse(url, NULL, text))
        return wp_refuse(error, "\"%s%s\" is not an http(s) address; write it like https://example.org/docs/",
                         past_password ? "..." : "", past_password ? past_password : text);
    const char *name = url->path + wp_path_folder_length(url->path);
    if (*name && !strpbrk(name, ".?")) {
        g_autofree char *bare = url->path;
        url->path = g_strconcat(bare, "/", NULL);
    }
    return TRUE;
}

void wp_url_clear(WpUrl *url) {
    g_clear_pointer(&url->origin, g_free);
    g_clear_pointer(&url->path, g_free);
    g_clear_pointer(&url->spelling, g_free);
}

gsize wp_path_folder_length(const char *path) {
    gsize length = strcspn(path, "?");
    while (length > 0 && path[length - 1] != '/')
        length--;
    return length;
}

const char *wp_origin_scheme(const char *origin) {
    return g_ascii_strncasecmp(origin, "https:", 6) == 0 ? "https" : "http";
}

const char *wp_origin_authority(const char *origin) {
    return strstr(origin, "://") + 3;
}

gboolean wp_url_has_host(const char *url, const char *host) {
    g_autofree char *named = NULL;
    return g_uri_split_network(url, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, NULL, &named, NULL,
                               NULL) &&
           g_str_equal(named, host);
}

gboolean wp_origin_is_loopback(const char *origin) {
    const char *authority = wp_origin_authority(origin);
    WpAddress address;
    if (wp_address_parse(&address, authority))
        return wp_address_is_loopback(&address);
    g_autofree char *host = g_strndup(authority, strcspn(authority, ":"));
    return g_str_equal(host, "localhost") || g_str_has_suffix(host, ".localhost");
}

gboolean wp_path_has_any_prefix(const char *path, const char *const *prefixes) {
    for (; prefixes && *prefixes; prefixes++)
        if (g_str_has_prefix(path, *prefixes))
            return TRUE;
    return FALSE;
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
    if (extension && !is_listed(" php asp aspx jsp cgi do action ", extension + 1))
        return FALSE;
    if (extension)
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

/* As "12" and "05/03/12/1234" do. A number that is a secret is longer. */
static gboolean numbers_a_story(const char *value) {
    gsize length = strlen(value);
    gsize most = strspn(value, "0123456789") == length ? 9 : SHORTEST_SESSION_ID - 1;
    return length > 0 && length <= most && strspn(value, "0123456789/.") == length;
}

static gboolean is_secret_or_action(const char *parameter, gsize length, gboolean secrets_count) {
    gsize name_length = MIN(length, strcspn(parameter, "="));
    gsize value_length = name_length < length ? length - name_length - 1 : 0;
    char name[WORD_SIZE];
    char value[WORD_SIZE];
    fold(parameter, name_length, name);
    fold(parameter + length - value_length, value_length, value);
    if (g_str_equal(name, "sid") && numbers_a_story(value))
        return FALSE;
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
            is_in_cart = strcmp(word, "cart") == 0 || strcmp(word, "basket") == 0;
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
