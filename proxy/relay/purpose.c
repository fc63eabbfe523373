#include "proxy/relay/purpose.h"

#include "core/url.h"

static gboolean is_from_script_library(const WpRequest *request) {
    /* Android's WebView names its app in X-Requested-With, so that one goes by its value. */
    return wp_value_is(wp_request_header(request, "X-Requested-With"), "XMLHttpRequest") ||
           wp_request_header(request, "HX-Request") || wp_request_header(request, "Turbo-Frame") ||
           wp_request_header(request, "X-Turbo-Request-Id") ||
           wp_request_header(request, "Turbolinks-Referrer") || wp_request_header(request, "X-PJAX") ||
           wp_request_header(request, "X-Up-Version");
}

static gboolean is_from_worker(const WpRequest *request) {
    const char *referrer = wp_request_header(request, "Referer");
    gsize length = referrer ? strcspn(referrer, "?") : 0;
    return length > 3 && strncmp(referrer + length - 3, ".js", 3) == 0;
}

WpPurpose wp_request_purpose(const WpRequest *request) {
    if (!(wp_request_method_is(request, "GET") || wp_request_method_is(request, "HEAD")) ||
        is_from_script_library(request))
        return WP_PURPOSE_OTHER;
    /* Browsers send this with every navigation, and scripts have no reason to. */
    gboolean navigates = wp_request_header(request, "Upgrade-Insecure-Requests") != NULL;
    const char *destination = wp_request_header(request, "Sec-Fetch-Dest");
    if (wp_value_is(destination, "empty")) { /* a service worker passes a navigation on as this */
        if (navigates || wp_value_is(wp_request_header(request, "Sec-Fetch-Mode"), "navigate"))
            return WP_PURPOSE_NAVIGATION;
        if (wp_request_is_speculative(request))
            return WP_PURPOSE_UNKNOWN;
        return is_from_worker(request) ? WP_PURPOSE_PRECACHE : WP_PURPOSE_OTHER;
    }
    if (destination)
        return wp_value_is(destination, "document") ? WP_PURPOSE_NAVIGATION : WP_PURPOSE_OTHER;

    /* Over plain HTTP there is no Sec-Fetch-Dest. A frame then looks like a page, and its script owns up. */
    if (navigates)
        return WP_PURPOSE_NAVIGATION;
    const char *agent = wp_request_header(request, "User-Agent");
    const char *accepted = wp_request_header(request, "Accept");
    if (wp_headers_list_has(&request->headers, "Accept", "text/html") &&
        wp_headers_list_has(&request->headers, "Accept", "application/xml"))
        return WP_PURPOSE_NAVIGATION;
    gboolean is_browser =
        agent && g_str_has_prefix(agent, "Mozilla/") && wp_request_header(request, "Accept-Language");
    if (is_browser && accepted && !wp_value_is(accepted, "text/html"))
        return WP_PURPOSE_OTHER;
    return WP_PURPOSE_UNKNOWN;
}

gboolean wp_request_has_credentials(const WpRequest *request) {
    static const char *const words[] = {"cookie", "auth", "token", "api-key", "apikey", "session", "secret"};
    for (guint i = 0; i < request->headers.count; i++) {
        const WpHeader *header = &request->headers.items[i];
        if (g_ascii_strncasecmp(header->name, "Sec-", 4) == 0 ||
            g_ascii_strncasecmp(header->name, "Accept", 6) == 0 ||
            wp_header_is(header, "Proxy-Authorization"))
            continue;
        char name[64];
        gsize length = MIN(header->name_length, sizeof name - 1);
        for (gsize c = 0; c < length; c++)
            name[c] = (char)(header->name[c] | 0x20);
        name[length] = '\0';
        for (gsize word = 0; word < G_N_ELEMENTS(words); word++)
            if (strstr(name, words[word]))
                return TRUE;
    }
    return FALSE;
}

gboolean wp_response_is_gzip(const WpResponse *response) {
    g_autofree char *coding = wp_headers_join(&response->headers, "Content-Encoding");
    return coding && (g_ascii_strcasecmp(coding, "gzip") == 0 || g_ascii_strcasecmp(coding, "x-gzip") == 0);
}

static gboolean has_other_encoding(const WpResponse *response) {
    g_autofree char *coding = wp_headers_join(&response->headers, "Content-Encoding");
    return coding && *coding && g_ascii_strcasecmp(coding, "identity") != 0 && !wp_response_is_gzip(response);
}

/* Browsers obey the last of several. */
static const char *content_type_of(const WpResponse *response) {
    for (guint i = response->headers.count; i-- > 0;)
        if (wp_header_is(&response->headers.items[i], "Content-Type"))
            return response->headers.items[i].value;
    return NULL;
}

WpSkip wp_panel_skip_reason(const WpRequest *request, const WpResponse *response) {
    const char *type = content_type_of(response);
    const char *disposition = wp_response_header(response, "Content-Disposition");
    if (response->status != 200)
        return WP_SKIP_STATUS;
    if (!wp_value_is(type, "text/html"))
        return WP_SKIP_NOT_HTML;
    if (disposition && *disposition && !wp_value_is(disposition, "inline") &&
        !wp_value_is(disposition, "filename"))
        return WP_SKIP_DOWNLOAD;
    if (has_other_encoding(response))
        return WP_SKIP_ENCODING;
    if (strcasestr(type, "utf-16") || strcasestr(type, "utf-32") || strcasestr(type, "ucs-") ||
        strcasestr(type, "unicode"))
        return WP_SKIP_CHARSET;
    if (wp_headers_list_has(&response->headers, "Cache-Control", "no-transform") ||
        wp_headers_list_has(&request->headers, "Cache-Control", "no-transform"))
        return WP_SKIP_NO_TRANSFORM;
    if (wp_response_header(response, "Signature"))
        return WP_SKIP_SIGNED;
    return WP_SKIP_NONE;
}

/* A policy is a list of directives, and a directive is its words in lower case. */
static GPtrArray *parse_policy(const char *text) {
    GPtrArray *policy = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_auto(GStrv) directives = g_strsplit(text, ";", -1);
    for (char **directive = directives; *directive; directive++)
        if (*g_strstrip(*directive))
            g_ptr_array_add(policy, g_strsplit_set(*directive, " \t", -1));
    return policy;
}

/* The values of the first of `names` that the policy has; NULL means no restriction. */
static const char *const *sources_for(const GPtrArray *policy, const char *const *names) {
    for (; *names; names++)
        for (guint i = 0; i < policy->len; i++) {
            const char *const *words = policy->pdata[i];
            if (g_str_equal(words[0], *names))
                return words + 1;
        }
    return NULL;
}

#define SOURCES(policy, ...) sources_for(policy, (const char *const[]){__VA_ARGS__, NULL})

static gboolean allows_any_host(const char *const *sources, const char *origin) {
    return !sources || g_strv_contains(sources, "*") || g_strv_contains(sources, "http:") ||
           (g_str_has_prefix(origin, "https:") && g_strv_contains(sources, "https:"));
}

static gboolean allows_own_origin(const char *const *sources, const char *origin) {
    return allows_any_host(sources, origin) || g_strv_contains(sources, "'self'") ||
           g_strv_contains(sources, origin) || g_strv_contains(sources, wp_origin_authority(origin));
}

static gboolean allows_inline(const char *const *sources, const char *keyword) {
    for (const char *const *source = sources; source && *source; source++)
        if (g_str_has_prefix(*source, "'nonce-") || g_str_has_prefix(*source, "'sha"))
            return FALSE; /* these switch the keywords off */
    return !sources || g_strv_contains(sources, keyword);
}

static void restrict_by(WpAllowed *allowed, const char *text, const char *origin) {
    g_autoptr(GPtrArray) policy = parse_policy(text);
    const char *const *scripts = SOURCES(policy, "script-src-elem", "script-src", "default-src");
    const char *const *styles = SOURCES(policy, "style-src-elem", "style-src", "default-src");
    const char *const *sandbox = SOURCES(policy, "sandbox");
    gboolean takes_scripts = !(scripts && g_strv_contains(scripts, "'strict-dynamic'")) &&
                             (!sandbox || (g_strv_contains(sandbox, "allow-scripts") &&
                                           g_strv_contains(sandbox, "allow-same-origin")));
    allowed->script &= takes_scripts && allows_own_origin(scripts, origin) &&
                       allows_own_origin(SOURCES(policy, "connect-src", "default-src"), origin);
    /* Chromium ignores this keyword in default-src. */
    gboolean names_rules = SOURCES(policy, "script-src-elem", "script-src") &&
                           allows_inline(scripts, "'inline-speculation-rules'");
    allowed->speculation_rules &= takes_scripts && (names_rules || allows_inline(scripts, "'unsafe-inline'"));
    allowed->linked_style &= allows_own_origin(styles, origin);
    allowed->inline_style &= allows_inline(styles, "'unsafe-inline'");
    allowed->form &= allows_own_origin(SOURCES(policy, "form-action"), origin) &&
                     (!sandbox || g_strv_contains(sandbox, "allow-forms"));
    allowed->foreign_frame &=
        !sandbox && allows_any_host(SOURCES(policy, "frame-src", "child-src", "default-src"), origin);
}

WpAllowed wp_csp_allowed(const WpHeaders *response, const char *origin) {
    WpAllowed allowed = {TRUE, TRUE, TRUE, TRUE, TRUE, TRUE};
    for (guint i = 0; i < response->count; i++) {
        const WpHeader *header = &response->items[i];
        if (!wp_header_is(header, "Content-Security-Policy") &&
            !wp_header_is(header, "Content-Security-Policy-Report-Only"))
            continue;
        g_autofree char *value = g_ascii_strdown(header->value, -1);
        g_auto(GStrv) policies = g_strsplit(value, ",", -1);
        for (char **policy = policies; *policy; policy++)
            restrict_by(&allowed, *policy, origin);
    }
    return allowed;
}
