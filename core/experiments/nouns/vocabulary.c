#include "core/experiments/nouns/vocabulary.h"

#include <math.h>

/* Chance leaves a pair between this share of its themes' overlap and all of it. */
#define LEAST_SHARE 0.2
#define STRONGEST 0.6

/* Most nouns stand in two or more, so that a walk can pass from any theme to any other. */
static const char *const themes[] = {
    "knowledge education school teacher student book lesson university library",
    "knowledge research science experiment theory development university question",
    "knowledge mind thought memory experience idea dream question language",
    "government law control power state election president tax society",
    "society people community family culture city friend language",
    "law court judge police crime prison control",
    "army war peace soldier power state",
    "office work job business company manager paper desk",
    "building house office room door window wall school",
    "paper book letter pen word story newspaper library desk",
    "money bank price market tax business gold",
    "family mother father child home baby love house",
    "food bread milk fruit kitchen table market meat",
    "water river sea rain boat fish island bridge",
    "weather rain snow wind sun cloud winter summer sky",
    "tree forest flower garden fruit bird wood",
    "farm animal horse dog field milk meat village",
    "body hand eye heart head blood mind",
    "doctor hospital health body blood baby",
    "car road train journey city bridge street engine horse",
    "music song art picture theatre culture story love",
    "game ball player field friend child",
    "time day night year winter summer memory",
    "sky star moon sun night light dream bird",
    "machine computer engine factory work control development metal",
    "fire light wood metal stone gold wall",
    "mountain river forest stone island snow village",
    "room table chair bed kitchen home window desk",
};

G_STATIC_ASSERT(G_N_ELEMENTS(themes) <= 32);

WpAssociations *wp_associations_generate(guint32 seed) {
    WpAssociations *nouns = wp_associations_new();
    g_autoptr(GArray) memberships = g_array_new(FALSE, TRUE, sizeof(guint32)); /* a bit for each theme */
    for (guint theme = 0; theme < G_N_ELEMENTS(themes); theme++) {
        g_auto(GStrv) words = g_strsplit(themes[theme], " ", -1);
        for (char **word = words; *word; word++) {
            guint noun = wp_associations_add_noun(nouns, *word);
            g_array_set_size(memberships, wp_associations_count(nouns));
            g_array_index(memberships, guint32, noun) |= 1U << theme;
        }
    }
    g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
    for (guint from = 0; from < memberships->len; from++) {
        for (guint to = 0; to < from; to++) {
            guint32 ours = g_array_index(memberships, guint32, from);
            guint32 theirs = g_array_index(memberships, guint32, to);
            double cosine = __builtin_popcount(ours & theirs) /
                            sqrt(__builtin_popcount(ours) * __builtin_popcount(theirs));
            double strength = STRONGEST * cosine * g_rand_double_range(chance, LEAST_SHARE, 1);
            wp_associations_set(nouns, from, to, strength);
            wp_associations_set(nouns, to, from, strength);
        }
    }
    wp_associations_finish(nouns);
    return nouns;
}
