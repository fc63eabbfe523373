#include "core/experiments/nouns/associations.h"

typedef struct {
    char *word;
    GArray *associates;
    GHashTable *places; /* in `associates`, by the other noun's number */
} Noun;

struct WpAssociations {
    GArray *all;         /* of Noun */
    GHashTable *numbers; /* by folded word */
};

static void noun_clear(void *data) {
    Noun *noun = data;
    g_free(noun->word);
    g_array_unref(noun->associates);
    g_hash_table_unref(noun->places);
}

static Noun *noun_at(const WpAssociations *nouns, guint number) {
    return &g_array_index(nouns->all, Noun, number);
}

WpAssociations *wp_associations_new(void) {
    WpAssociations *nouns = g_new(WpAssociations, 1);
    nouns->all = g_array_new(FALSE, FALSE, sizeof(Noun));
    g_array_set_clear_func(nouns->all, noun_clear);
    nouns->numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return nouns;
}

void wp_associations_free(WpAssociations *nouns) {
    g_array_unref(nouns->all);
    g_hash_table_unref(nouns->numbers);
    g_free(nouns);
}

static char *fold(const char *word) {
    g_autofree char *folded = g_utf8_casefold(word, -1);
    return g_utf8_normalize(folded, -1, G_NORMALIZE_ALL);
}

gboolean wp_associations_find(const WpAssociations *nouns, const char *word, guint *noun) {
    g_autofree char *key = g_utf8_validate(word, -1, NULL) ? fold(word) : NULL;
    void *number;
    if (!key || !g_hash_table_lookup_extended(nouns->numbers, key, NULL, &number))
        return FALSE;
    *noun = GPOINTER_TO_UINT(number);
    return TRUE;
}

guint wp_associations_add_noun(WpAssociations *nouns, const char *word) {
    guint number = nouns->all->len;
    if (wp_associations_find(nouns, word, &number))
        return number;
    Noun noun = {g_strdup(word), g_array_new(FALSE, FALSE, sizeof(WpAssociate)),
                 g_hash_table_new(NULL, NULL)};
    g_array_append_val(nouns->all, noun);
    g_hash_table_insert(nouns->numbers, fold(word), GUINT_TO_POINTER(number));
    return number;
}

double wp_associations_strength(const WpAssociations *nouns, guint from, guint to) {
    const Noun *noun = noun_at(nouns, from);
    void *place;
    return g_hash_table_lookup_extended(noun->places, GUINT_TO_POINTER(to), NULL, &place)
               ? g_array_index(noun->associates, WpAssociate, GPOINTER_TO_UINT(place)).strength
               : 0;
}

gboolean wp_associations_set(WpAssociations *nouns, guint from, guint to, double strength) {
    double known = wp_associations_strength(nouns, from, to);
    if (known > 0)
        return known == strength;
    Noun *noun = noun_at(nouns, from);
    if (strength > 0 && from != to) {
        g_hash_table_insert(noun->places, GUINT_TO_POINTER(to), GUINT_TO_POINTER(noun->associates->len));
        g_array_append_val(noun->associates, ((WpAssociate){to, strength}));
    }
    return TRUE;
}

static int strongest_first(const void *left, const void *right) {
    double a = ((const WpAssociate *)left)->strength;
    double b = ((const WpAssociate *)right)->strength;
    return (a < b) - (a > b);
}

void wp_associations_finish(WpAssociations *nouns) {
    for (guint number = 0; number < nouns->all->len; number++) {
        Noun *noun = noun_at(nouns, number);
        g_array_sort(noun->associates, strongest_first);
        for (guint i = 0; i < noun->associates->len; i++)
            g_hash_table_insert(noun->places,
                                GUINT_TO_POINTER(g_array_index(noun->associates, WpAssociate, i).to),
                                GUINT_TO_POINTER(i));
    }
}

guint wp_associations_count(const WpAssociations *nouns) {
    return nouns->all->len;
}

const char *wp_associations_word(const WpAssociations *nouns, guint noun) {
    return noun_at(nouns, noun)->word;
}

const GArray *wp_associations_of(const WpAssociations *nouns, guint noun) {
    return noun_at(nouns, noun)->associates;
}
