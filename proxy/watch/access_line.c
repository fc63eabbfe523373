#include "proxy/watch/access_line.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "core/never_stored.h"
#include "core/url.h"

#define WITHHELD "/" WP_ENDPOINT_FOLDER "withheld"
#define CLIENT_LEFT 499U /* as nginx logs it */

WpAccess *wp_access_new(const WpRequest *request, const char *target, const WpAddress *client) {
    const char *texts[] = {request->method, target, request->version, wp_request_header(request, "Referer"),
                           wp_request_header(request, "User-Agent")};
    gsize size = sizeof(WpAccess);
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        size += (texts[i] ? strlen(texts[i]) : 0) + 1;
    WpAccess *access = g_malloc(size);
    *access = (WpAccess){.size = size, .client = *client, .time = time(NULL)};
    const char **fields[] = {&access->method, &access->target, &access->version, &access->referrer,
                             &access->agent};
    char *next = access->text;
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++) {
        *fields[i] = next;
        next = g_stpcpy(next, texts[i] ? texts[i] : "") + 1;
    }
    return access;
}

static void append_escaped(GString *out, const char *text, gsize length) {
    if (length == 0)
        g_string_append_c(out, '-');
    for (const guchar *c = (const guchar *)text; c < (const guchar *)text + length; c++) {
        if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\')
            g_string_append_printf(out, "\\x%02X", *c);
        else
            g_string_append_c(out, (char)*c);
    }
}

static void append_text(GString *out, const char *text) {
    append_escaped(out, text, strlen(text));
}

/* What cannot be parsed cannot be shown to hold no secret. Our endpoints' queries name other pages. */
static void append_address(GString *out, const char *address, const char *instead) {
    g_autofree char *absolute = g_strconcat(*address == '/' ? "http://localhost" : "", address, NULL);
    g_auto(WpUrl) url = {0};
    if (!wp_url_parse(&url, NULL, absolute) || wp_path_is_never_stored(url.path))
        g_string_append(out, instead);
    else
        append_escaped(out, address, strcspn(address, strstr(url.path, "/" WP_ENDPOINT_FOLDER) ? "?#" : "#"));
}

void wp_access_append_line(const WpAccess *access, GString *out) {
    char client[WP_ADDRESS_TEXT_SIZE];
    wp_address_format(&access->client, client);
    char when[32];
    struct tm parts;
    strftime(when, sizeof when, "%d/%b/%Y:%H:%M:%S +0000", gmtime_r(&(time_t){access->time}, &parts));
    g_string_append_printf(out, "%s - - [%s] \"", client, when);
    append_text(out, access->method);
    g_string_append_c(out, ' ');
    if (g_str_equal(access->method, "CONNECT") && !strpbrk(access->target, "/?@"))
        append_text(out, access->target);
    else
        append_address(out, access->target, WITHHELD);
    g_string_append_c(out, ' ');
    append_text(out, access->version);
    g_string_append_printf(out, "\" %u %" PRIu64 " \"", access->status ? access->status : CLIENT_LEFT,
                           access->bytes);
    append_address(out, access->referrer, "-");
    g_string_append(out, "\" \"");
    append_text(out, access->agent);
    g_string_append(out, "\"\n");
}
