#include "proxy/relay/csp.h"

#include "core/url.h"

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
