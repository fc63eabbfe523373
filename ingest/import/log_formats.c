/* To add a log format, write a parser like parse_squid or parse_caddy, and give it a row in `formats` at the
 * end of this file. Recognition, --format, the help and the fuzzer all go by that table. */
#include "ingest/import/log_formats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/network.h"

/* Times. */

#define LOG_TIME_LENGTH 26
#define JULIAN_DAY_OF_1970 719163
#define FIRST_SECOND_OF_10000 253402300800.0
#define DIGITS "0123456789"
/* From 2001 to 2286. As seconds, so many would lie beyond 9999. */
#define DIGITS_OF_MILLISECONDS 13

static gboolean time_from_seconds(double seconds, gint64 *time) {
    if (!(seconds >= 0 && seconds < FIRST_SECOND_OF_10000 - 1))
        return FALSE;
    *time = llround(seconds * 1000);
    return TRUE;
}

/* In `shape`, 0 stands for a digit and ? for any character. */
static gboolean has_shape(const char *text, const char *shape) {
    for (; *shape; shape++, text++)
        if (!*text || (*shape == '0' ? !g_ascii_isdigit(*text) : *shape != '?' && *shape != *text))
            return FALSE;
    return TRUE;
}

static int two_digits(const char *text) {
    return (text[0] - '0') * 10 + text[1] - '0';
}

gboolean wp_time_from_log(const char *text, gint64 *time) {
    static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    if (!has_shape(text, "00/?"
                         "??"
                         "/0000:00:00:00 ?0000") ||
        !strchr("+-", text[21]))
        return FALSE;
    int month = 1;
    while (month <= 12 && memcmp(months + 3 * (month - 1), text + 3, 3) != 0)
        month++;
    GDateDay day = (GDateDay)two_digits(text);
    GDateYear year = (GDateYear)(two_digits(text + 7) * 100 + two_digits(text + 9));
    int hour = two_digits(text + 12);
    int minute = two_digits(text + 15);
    int second = two_digits(text + 18);
    if (!g_date_valid_dmy(day, month, year) || hour > 23 || minute > 59 || second > 60)
        return FALSE;
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_dmy(&date, day, month, year);
    int zone = (two_digits(text + 22) * 60 + two_digits(text + 24)) * (text[21] == '-' ? -1 : 1);
    double days = (double)g_date_get_julian(&date) - JULIAN_DAY_OF_1970;
    return time_from_seconds(((days * 24 + hour) * 60 + minute - zone) * 60 + second, time);
}

/* GLib wants seconds, and no space before the zone; spreadsheets and databases write both otherwise. */
static GString *completed(const char *text) {
    GString *iso = g_string_new(text);
    if (has_shape(text, "0000/00/00"))
        iso->str[4] = iso->str[7] = '-';
    if (has_shape(iso->str, "0000-00-00 0:00"))
        g_string_insert_c(iso, 11, '0');
    if (has_shape(iso->str, "0000-00-00?00:00") && iso->str[16] != ':')
        g_string_insert(iso, 16, ":00");
    g_string_replace(iso, " UTC", "Z", 1);
    g_string_replace(iso, " +", "+", 1);
    g_string_replace(iso, " -", "-", 1);
    return iso;
}

gboolean wp_time_from_text(const char *text, gint64 *time) {
    gsize whole = strspn(text, DIGITS);
    const char *end = text + whole + (text[whole] == '.' ? 1 + strspn(text + whole + 1, DIGITS) : 0);
    if (whole > 0 && !*end)
        return time_from_seconds(g_ascii_strtod(text, NULL) / (whole == DIGITS_OF_MILLISECONDS ? 1000 : 1),
                                 time);
    g_autoptr(GString) iso = completed(text);
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) moment = g_date_time_new_from_iso8601(iso->str, utc);
    return moment &&
           time_from_seconds((double)g_date_time_to_unix(moment) + g_date_time_get_microsecond(moment) / 1e6,
                             time);
}

/* Fields of a line of text. */

/* NULL at the end of the text. */
static char *take_word(char **rest) {
    char *word = *rest + strspn(*rest, " \t");
    char *end = word + strcspn(word, " \t");
    *rest = end + (*end != '\0');
    *end = '\0';
    return *word ? word : NULL;
}

/* Undoes Apache's and nginx's escapes. NULL unless a whole quoted field comes next. */
static char *take_quoted(char **rest) {
    char *field = *rest + strspn(*rest, " \t");
    if (*field++ != '"')
        return NULL;
    char *in = field + strcspn(field, "\"\\");
    char *out = in;
    /* Older servers leave quotes unescaped, so only one before a space or the end closes the field. */
    while (*in && !(*in == '"' && (!in[1] || in[1] == ' ' || in[1] == '\t'))) {
        if (*in == '\\' && in[1] == 'x' && g_ascii_isxdigit(in[2]) && g_ascii_isxdigit(in[3]) &&
            !(in[2] == '0' && in[3] == '0')) {
            *out++ = (char)(g_ascii_xdigit_value(in[2]) << 4 | g_ascii_xdigit_value(in[3]));
            in += 4;
        } else {
            in += *in == '\\' && (in[1] == '"' || in[1] == '\\');
            *out++ = *in++;
        }
    }
    if (!*in)
        return NULL;
    *out = '\0';
    *rest = in + 1;
    return field;
}

static const char *or_empty(const char *field) {
    return !field || g_str_equal(field, "-") ? "" : field;
}

static gboolean read_status(const char *word, guint *status) {
    if (!word || strspn(word, "0123456789") != 3 || word[3])
        return FALSE;
    *status = (guint)strtoul(word, NULL, 10);
    return TRUE;
}

static gboolean begins_with_address(const char *text) {
    char first[WP_ADDRESS_TEXT_SIZE + 8];
    WpAddress address;
    g_strlcpy(first, text, MIN(sizeof first, strcspn(text, ", ") + 1));
    return wp_address_parse(&address, first);
}

/* The parsers. */

/* "[host] client ident user", where a user's name may have spaces, and the client may be a forwarded list. */
static gboolean read_parties(char *text, WpLogLine *line) {
    for (char *comma = strstr(text, ", "); comma; comma = strstr(comma + 1, ", "))
        comma[1] = ',';
    char *words[4];
    for (gsize i = 0; i < G_N_ELEMENTS(words); i++)
        words[i] = take_word(&text);
    gboolean has_host = words[3] && !g_str_equal(words[1], "-") &&
                        (g_str_equal(words[2], "-") || begins_with_address(words[1]));
    line->host = has_host && *or_empty(words[0]) && !g_str_equal(words[0], "_") ? words[0] : NULL;
    line->is_plain_http = line->host && g_str_has_suffix(line->host, ":80");
    line->has_inner_port = TRUE;
    line->client = words[has_host];
    line->has_credentials = *or_empty(words[has_host + 2]) != '\0';
    return words[2] != NULL;
}

/* What is no request, such as "-" or a TLS greeting, is left with an empty target. */
static void read_request(char *request, WpLogLine *line) {
    line->method = or_empty(take_word(&request));
    char *last_space = strrchr(request, ' ');
    if (last_space && g_str_has_prefix(last_space, " HTTP/"))
        *last_space = '\0';
    line->target = request;
}

static void read_trailing_fields(char *rest, WpLogLine *line) {
    while (!line->forwarded && *(rest += strspn(rest, " \t"))) {
        char *field = *rest == '"' ? take_quoted(&rest) : take_word(&rest);
        if (!field)
            return;
        if (begins_with_address(field))
            line->forwarded = field;
    }
}

/* Common Log Format, with Combined's referrer and User-Agent if they follow. */
static gboolean parse_common(char *text, WpLogLine *line) {
    char *bracket = strstr(text, " [");
    while (bracket && !wp_time_from_log(bracket + 2, &line->time))
        bracket = strstr(bracket + 1, " [");
    if (!bracket || bracket[2 + LOG_TIME_LENGTH] != ']')
        return FALSE;
    *bracket = '\0';
    char *rest = bracket + 3 + LOG_TIME_LENGTH;
    char *request = take_quoted(&rest);
    if (!request || !read_parties(text, line) || !read_status(take_word(&rest), &line->status) ||
        !take_word(&rest))
        return FALSE;
    read_request(request, line);
    if (rest[strspn(rest, " \t")] == '"') {
        const char *referrer = take_quoted(&rest);
        if (referrer && begins_with_address(referrer)) {
            line->forwarded = referrer;
            return TRUE;
        }
        const char *agent = referrer ? take_quoted(&rest) : NULL;
        if (!agent)
            return FALSE;
        line->referrer = or_empty(referrer);
        line->agent = or_empty(agent);
    }
    read_trailing_fields(rest, line);
    return TRUE;
}

static const char *member(const json_t *object, const char *name) {
    return json_string_value(json_object_get(object, name));
}

static const char *header(const json_t *headers, const char *name) {
    return json_string_value(json_array_get(json_object_get(headers, name), 0));
}

static gboolean parse_caddy(char *text, WpLogLine *line) {
    line->document = json_loads(text, JSON_DECODE_INT_AS_REAL, NULL);
    const json_t *request = json_object_get(line->document, "request");
    const json_t *headers = json_object_get(request, "headers");
    const json_t *stamp = json_object_get(line->document, "ts");
    const json_t *status = json_object_get(line->document, "status");
    const char *const clients[] = {"client_ip", "remote_ip", "remote_addr"};
    for (gsize i = 0; i < G_N_ELEMENTS(clients) && !line->client; i++)
        line->client = member(request, clients[i]);
    line->method = member(request, "method");
    line->target = member(request, "uri");
    gboolean has_time = json_is_string(stamp) ? wp_time_from_text(json_string_value(stamp), &line->time)
                                              : json_is_number(stamp) &&
                                                    time_from_seconds(json_number_value(stamp), &line->time);
    if (!has_time || !line->client || !line->method || !line->target || !json_is_number(status))
        return FALSE;
    line->status = (guint)CLAMP(json_number_value(status), 0, 999);
    line->host = member(request, "host");
    line->is_plain_http = !json_object_get(request, "tls");
    line->forwarded = header(headers, "X-Forwarded-For");
    line->referrer = or_empty(header(headers, "Referer"));
    line->agent = or_empty(header(headers, "User-Agent"));
    line->content_type = header(json_object_get(line->document, "resp_headers"), "Content-Type");
    const char *destination = header(headers, "Sec-Fetch-Dest");
    gboolean navigates =
        !destination || g_str_equal(destination, "document") ||
        (g_str_equal(destination, "empty") && g_strcmp0(header(headers, "Sec-Fetch-Mode"), "navigate") == 0);
    line->is_background = !navigates || header(headers, "Sec-Purpose") || header(headers, "Purpose");
    line->has_credentials = json_object_get(headers, "Cookie") || json_object_get(headers, "Authorization");
    line->opts_out = g_strcmp0(header(headers, "Sec-Gpc"), "1") == 0;
    line->is_reload = g_strcmp0(header(headers, "Cache-Control"), "max-age=0") == 0;
    return TRUE;
}

static gboolean parse_squid(char *text, WpLogLine *line) {
    enum {
        TIME,
        ELAPSED,
        CLIENT,
        RESULT,
        SIZE,
        METHOD,
        URL,
        USER,
        PEER,
        TYPE,
        FIELDS
    };
    char *words[FIELDS];
    for (int i = 0; i < FIELDS; i++)
        if (!(words[i] = take_word(&text)))
            return FALSE;
    const char *slash = strchr(words[RESULT], '/');
    line->client = words[CLIENT];
    line->method = words[METHOD];
    line->target = words[URL];
    line->content_type = strchr(words[TYPE], '/') ? words[TYPE] : NULL;
    return slash && read_status(slash + 1, &line->status) && wp_time_from_text(words[TIME], &line->time);
}

/* A file has the first format that can read one of its first lines. */
static const WpLogFormat formats[] = {
    {"combined", parse_common, .wanted = "lines with a referrer and an agent", .agents = WP_AGENTS_REQUIRED},
    {"common", parse_common, .wanted = "lines in Common Log Format", .agents = WP_AGENTS_IGNORED},
    {"caddy", parse_caddy, .wanted = "Caddy's JSON access log"},
    {"squid", parse_squid, .wanted = "Squid's native access log", .has_many_sites = TRUE},
    {0},
};

const WpLogFormat *wp_log_formats(void) {
    return formats;
}

const WpLogFormat *wp_log_format_named(const char *name) {
    const WpLogFormat *format = formats;
    while (format->name && !g_str_equal(format->name, name))
        format++;
    return format->name ? format : NULL;
}

void wp_log_line_clear(WpLogLine *line) {
    json_decref(line->document);
    *line = (WpLogLine){0};
}
