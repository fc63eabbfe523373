#include "core/text/distance.h"

#define MOST_CHARACTERS 64

static guint decode(const char *word, gunichar characters[MOST_CHARACTERS]) {
    guint count = 0;
    for (; *word && count < MOST_CHARACTERS; word = g_utf8_find_next_char(word, NULL))
        characters[count++] = g_utf8_get_char_validated(word, -1);
    return count;
}

guint wp_edit_distance(const char *one, const char *other) {
    gunichar a[MOST_CHARACTERS];
    gunichar b[MOST_CHARACTERS];
    guint rows = decode(one, a);
    guint columns = decode(other, b);
    guint8 cost[MOST_CHARACTERS + 1][MOST_CHARACTERS + 1];
    for (guint j = 0; j <= columns; j++)
        cost[0][j] = (guint8)j;
    for (guint i = 1; i <= rows; i++) {
        cost[i][0] = (guint8)i;
        for (guint j = 1; j <= columns; j++) {
            int least =
                MIN(cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]), MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                least = MIN(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = (guint8)least;
        }
    }
    return cost[rows][columns];
}
