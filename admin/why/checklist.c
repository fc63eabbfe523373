#include "admin/why/checklist.h"

void wp_check(WpChecklist *list, const char *kind, WpCheckResult result, const char *cure, const char *format,
              ...) {
    static const char *const results[] = {"pass", "note", "unknown", "fail"};
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *text = g_utf8_make_valid(raw, -1);
    if (!list->checks)
        list->checks = json_array();
    list->worst = MAX(list->worst, result);
    json_array_append_new(list->checks, json_pack("{ss ss ss ss?}", "kind", kind, "result", results[result],
                                                  "text", text, "cure", cure));
}

json_t *wp_checklist_json(WpChecklist *list) {
    static const char *const answers[] = {"yes", "yes", "unknown", "no"};
    return json_pack("{ss so}", "answer", answers[list->worst], "checks", g_steal_pointer(&list->checks));
}
