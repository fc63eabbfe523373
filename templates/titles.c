#include "templates/titles.h"

#include "core/rank/leaders.h"

#include <string.h>

/* A site's name may have separators of its own, as in "Soil | Allotments - a wiki". */
#define MOST_PARTS 3

static gboolean begins_ending(const char *text, gsize length) {
    static const char *const separators[] = {" - ", " – ", " — ", " | ", " · ", " • ", " » ", " :: ", " ["};
    if (*text != ' ' || g_ascii_isalnum(text[1]))
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(separators); i++)
        if (length > strlen(separators[i]) && g_str_has_prefix(text, separators[i]))
            return TRUE;
    return FALSE;
}

/* From the last separator on; empty if there is none. */
static WpTitle last_part(WpTitle title) {
    for (gsize start = title.length; start-- > 1;)
        if (begins_ending(title.text + start, title.length - start))
            return (WpTitle){title.text + start, title.length - start};
    return (WpTitle){"", 0};
}

static gboolean are_equal(WpTitle left, WpTitle right) {
    return left.length == right.length && memcmp(left.text, right.text, left.length) == 0;
}

static gboolean drop_shared_part(WpTitle *titles, guint count) {
    WpTitle parts[WP_LIST_LENGTH];
    for (guint i = 0; i < count; i++)
        parts[i] = last_part(titles[i]);
    for (guint i = 0; i < count; i++) {
        guint sharers = 0;
        for (guint j = i; parts[i].length && j < count; j++)
            sharers += are_equal(parts[i], parts[j]);
        if (sharers < 2 || 2 * sharers <= count)
            continue;
        for (guint j = i; j < count; j++)
            titles[j].length -= are_equal(parts[i], parts[j]) ? parts[j].length : 0;
        return TRUE;
    }
    return FALSE;
}

void wp_titles_drop_shared_ending(WpTitle *titles, guint count) {
    g_assert(count <= WP_LIST_LENGTH);
    for (int part = 0; part < MOST_PARTS; part++)
        if (!drop_shared_part(titles, count))
            return;
}
