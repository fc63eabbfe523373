#include "core/map/study.h"

WpStudy *wp_study_new(guint count) {
    WpStudy *study = g_new0(WpStudy, 1);
    study->count = count;
    study->ids = g_new0(WpPageId, count);
    study->pages = g_new0(WpStudiedPage, count);
    study->meanings = g_new0(WpMeaning, count);
    return study;
}

void wp_study_free(WpStudy *study) {
    g_free(study->ids);
    g_free(study->pages);
    g_free(study->meanings);
    g_free(study);
}

int wp_study_find(const WpStudy *study, WpPageId id) {
    if (!study || study->count == 0 || id < study->ids[0] || id > study->ids[study->count - 1])
        return -1;
    /* Ids have few gaps as a rule, so their distances from both ends leave little to search. */
    guint last = study->count - 1;
    guint low = last - MIN(last, study->ids[last] - id);
    guint high = MIN(last, id - study->ids[0]);
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (study->ids[middle] < id)
            low = middle + 1;
        else
            high = middle;
    }
    return study->ids[low] == id ? (int)low : -1;
}
