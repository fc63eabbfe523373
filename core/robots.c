#include "core/robots.h"

#include <string.h>

#include "core/arrays.h"
#include "core/version.h"

typedef struct {
    char **pieces;     /* the pattern, split at each "*" */
    gboolean anchored; /* it ended in "$" */
    gboolean allows;
    gsize length; /* the longest matching rule wins */
} Rule;

/* All the groups that name one agent, merged. */
typedef struct {
    GArray *rules;
    double delay;
    gboolean present;
} Group;

struct WpRobots {
    Group ours, anyones;
    GPtrArray *sitemaps;
};

typedef struct {
    gboolean for_us, for_anyone;
    gboolean has_rules; /* so the next User-agent line starts another group */
} Position;

static void rule_clear(void *rule) {
    g_strfreev(((Rule *)rule)->pieces);
}

/* One spelling for patterns and paths alike: unreserved characters plain, delimiters as they were written,
 * and all else escaped. That includes "*" and "$", which a pattern has to escape to mean. */
static char *spell_for_matching(const char *text) {
    GString *out = g_string_sized_new(strlen(text));
    for (const char *at = text; *at; at++) {
        guchar byte = (guchar)*at;
        gboolean escaped = byte == '%' && g_ascii_isxdigit(at[1]) && g_ascii_isxdigit(at[2]);
        if (escaped) {
            byte = (guchar)(g_ascii_xdigit_value(at[1]) * 16 + g_ascii_xdigit_value(at[2]));
            at += 2;
        }
        if (g_ascii_isalnum(byte) || (byte && strchr(escaped ? "-._~" : "-._~/?&=+;", byte)))
            g_string_append_c(out, (char)byte);
        else
            g_string_append_printf(out, "%%%02X", byte);
    }
    return g_string_free(out, FALSE);
}

static void add_rule(Group *group, const char *value, gboolean allows) {
    if (!*value)
        return;
    g_autofree char *pattern = g_strconcat(*value == '/' || *value == '*' ? "" : "/", value, NULL);
    Rule rule = {.allows = allows, .anchored = g_str_has_suffix(pattern, "$")};
    if (rule.anchored)
        pattern[strlen(pattern) - 1] = '\0';
    rule.length = rule.anchored ? 1 : 0;
    rule.pieces = g_strsplit(pattern, "*", -1);
    for (char **piece = rule.pieces; *piece; piece++) {
        g_autofree char *written = *piece;
        *piece = spell_for_matching(written);
        rule.length += strlen(*piece) + 1;
    }
    g_array_append_val(group->rules, rule);
}

static void add_to_group(Group *group, const char *key, const char *value) {
    if (g_str_equal(key, "crawl-delay")) {
        double delay = g_ascii_strtod(value, NULL);
        if (delay > group->delay && delay <= G_MAXINT)
            group->delay = delay;
    } else {
        add_rule(group, value, g_str_equal(key, "allow"));
    }
}

/* "Wornpath/1.0" names us; "wornpath-mirror" does not. */
static gboolean names_us(const char *agent) {
    gsize length = strlen(WP_AGENT_NAME);
    return g_ascii_strncasecmp(agent, WP_AGENT_NAME, length) == 0 && !g_ascii_isalpha(agent[length]) &&
           agent[length] != '-' && agent[length] != '_';
}

static void read_line(WpRobots *robots, Position *position, char *line) {
    line[strcspn(line, "#")] = '\0';
    char *colon = strchr(line, ':');
    if (!colon)
        return;
    *colon = '\0';
    g_autofree char *key = g_ascii_strdown(g_strstrip(line), -1);
    const char *value = g_strstrip(colon + 1);

    if (g_str_equal(key, "user-agent")) {
        if (position->has_rules)
            *position = (Position){0};
        position->for_us |= names_us(value);
        position->for_anyone |= value[0] == '*' && (!value[1] || g_ascii_isspace(value[1]));
        robots->ours.present |= position->for_us;
    } else if (g_str_equal(key, "sitemap")) {
        if (*value)
            g_ptr_array_add(robots->sitemaps, g_strdup(value));
    } else if (g_str_equal(key, "allow") || g_str_equal(key, "disallow") || g_str_equal(key, "crawl-delay")) {
        /* RFC 9309, 2.2.4: a record outside the protocol does not end the list of agents. */
        position->has_rules |= !g_str_equal(key, "crawl-delay");
        if (position->for_us)
            add_to_group(&robots->ours, key, value);
        else if (position->for_anyone)
            add_to_group(&robots->anyones, key, value);
    }
}

WpRobots *wp_robots_parse(const char *text, gsize length) {
    WpRobots *robots = g_new0(WpRobots, 1);
    robots->ours.rules = wp_array_new(sizeof(Rule), rule_clear);
    robots->anyones.rules = wp_array_new(sizeof(Rule), rule_clear);
    robots->sitemaps = g_ptr_array_new_null_terminated(1, g_free, TRUE);

    gsize end = MIN(length, WP_ROBOTS_MAX_BYTES);
    gsize start = end >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    Position position = {0};
    while (start < end) {
        gsize stop = start;
        while (stop < end && text[stop] != '\n' && text[stop] != '\r')
            stop++;
        if (stop == WP_ROBOTS_MAX_BYTES)
            break; /* half of an Allow line would allow too much */
        g_autofree char *line = g_strndup(text + start, stop - start);
        read_line(robots, &position, line);
        start = stop + 1;
    }
    return robots;
}

void wp_robots_free(WpRobots *robots) {
    if (!robots)
        return;
    g_array_unref(robots->ours.rules);
    g_array_unref(robots->anyones.rules);
    g_ptr_array_unref(robots->sitemaps);
    g_free(robots);
}

static const Group *group_in_force(const WpRobots *robots) {
    return robots->ours.present ? &robots->ours : &robots->anyones;
}

/* Taking each piece at its first place loses no match, so there is no backtracking. */
static gboolean rule_matches(const Rule *rule, const char *path) {
    if (!g_str_has_prefix(path, rule->pieces[0]))
        return FALSE;
    const char *rest = path + strlen(rule->pieces[0]);
    for (char **piece = rule->pieces + 1; *piece; piece++) {
        if (rule->anchored && !piece[1])
            return g_str_has_suffix(rest, *piece);
        if (!(rest = strstr(rest, *piece)))
            return FALSE;
        rest += strlen(*piece);
    }
    return !rule->anchored || !*rest;
}

gboolean wp_robots_allow(const WpRobots *robots, const char *path) {
    const GArray *rules = group_in_force(robots)->rules;
    if (rules->len == 0 || g_str_equal(path, "/robots.txt"))
        return TRUE;
    g_autofree char *spelled = spell_for_matching(path);
    const Rule *best = NULL;
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = &g_array_index(rules, Rule, i);
        gboolean outranks =
            !best || rule->length > best->length || (rule->length == best->length && rule->allows);
        if (outranks && rule_matches(rule, spelled))
            best = rule;
    }
    return !best || best->allows;
}

double wp_robots_crawl_delay(const WpRobots *robots) {
    return group_in_force(robots)->delay;
}

const char *const *wp_robots_sitemaps(const WpRobots *robots) {
    return (const char *const *)robots->sitemaps->pdata;
}

/* Directives that take a value after a colon, and so look like an agent's name. */
static gboolean takes_value(const char *word) {
    return g_str_has_prefix(word, "max-") || g_str_equal(word, "unavailable_after");
}

static char *after_first_word(char *text) {
    text += strspn(text, " \t");
    return text + strcspn(text, " \t");
}

/* Repeated headers arrive joined by commas, which hides where "otherbot: a, b" ends. So another agent's name
 * claims only the item that it stands in: in doubt, a page is hidden. */
gboolean wp_robots_tag_has(const char *value, const char *directive) {
    if (!value)
        return FALSE;
    g_autofree char *lower = g_ascii_strdown(value, -1);
    g_auto(GStrv) items = g_strsplit_set(lower, ",;", -1);
    for (char **item = items; *item; item++) {
        char *directives = *item, *colon = strchr(*item, ':');
        if (colon) {
            *colon = '\0';
            const char *name = g_strstrip(*item);
            if (strpbrk(name, " \t"))
                directives = *item; /* "noindex max-snippet:0" */
            else if (takes_value(name))
                directives = after_first_word(colon + 1);
            else if (names_us(name) || g_str_equal(name, "*") || g_str_equal(name, "robots"))
                directives = colon + 1;
            else
                continue;
        }
        g_auto(GStrv) words = g_strsplit_set(directives, " \t\r\n", -1);
        if (g_strv_contains((const char *const *)words, directive) ||
            g_strv_contains((const char *const *)words, "none"))
            return TRUE;
    }
    return FALSE;
}

gboolean wp_agent_is_our_crawler(const char *user_agent) {
    return user_agent && g_str_has_prefix(user_agent, WP_AGENT_NAME "/");
}

static gboolean has_any(const char *text, const char *const *words) {
    for (; *words; words++)
        if (strstr(text, *words))
            return TRUE;
    return FALSE;
}

gboolean wp_agent_is_reader(const char *user_agent) {
    /* Most robots pose as Mozilla and then give themselves away by a word or a contact address. */
    static const char *const robots[] = {"crawl",    "spider",    "slurp",       "http://",    "https://",
                                         "@",        "headless",  "phantomjs",   "preview",    "monitor",
                                         "uptime",   "pingdom",   "lighthouse",  "scan",       "archiver",
                                         "fetcher",  "google-",   "googleother", "powershell", "statuscake",
                                         "site24x7", "synthetic", NULL};
    static const char *const tools[] = {"curl",     "wget",   "python",      "http",       "java",
                                        "ruby",     "perl",   "php",         "node",       "axios",
                                        "scrapy",   "check",  "probe",       "feed",       "facebook",
                                        "whatsapp", "slack",  "postman",     "prometheus", "blackbox",
                                        "zabbix",   "nagios", "apachebench", "undici",     NULL};
    if (!user_agent || !*user_agent || g_str_equal(user_agent, "-") || wp_agent_is_our_crawler(user_agent))
        return FALSE;
    char name[512];
    gsize length = 0;
    for (; user_agent[length] && length < sizeof name - 1; length++)
        name[length] = (char)(user_agent[length] | (g_ascii_isupper(user_agent[length]) ? 0x20 : 0));
    name[length] = '\0';

    gboolean is_bot = strstr(name, "bot") && !strstr(name, "cubot"); /* a make of phone */
    return !is_bot && !has_any(name, robots) && (g_str_has_prefix(name, "mozilla/") || !has_any(name, tools));
}
