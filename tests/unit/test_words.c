#include <string.h>

#include "core/search/results.h"
#include "core/words.h"

static void test_text_is_cut_and_folded(void) {
    static const struct {
        const char *text, *plain, *extra;
    } rows[] = {
        {"The Café's  MENU", "the cafe s menu ", ""},
        {"Cafe\xcc\x81 Straße Łódź søster ﬁn", "cafe strasse lodz soester fin ", ""},
        {"ΟΔΌΣ οδός Ёлка файл", "οδοσ οδοσ елка файл ", ""},
        {"call sqlite3_open_v2().", "call sqlite3 open v2 ", "sqlite3_open_v2 "},
        {"os.path. Then std::map 3.8.7", "os path then std map 3 8 7 ", "os_path std_map 3_8_7 "},
        {"getElementById HTTPServer SQLite URLs", "getelementbyid httpserver sqlite urls ",
         "get element by id http server "},
        {"C++ and C#, a#b", "c++ and c# a b ", ""},
        {"東京のSQLite、ﾃﾞｰﾀ", "東 京 の sqlite デ ー タ ", ""},
        {"ＡＢＣ１２３", "abc123 ", ""},
        {"हिन्दी", "हिन्दी ", ""},
        {"*** \"\" _", "", ""},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GString) plain = g_string_new("");
        g_autoptr(GString) extra = g_string_new("");
        wp_words_append(rows[i].text, strlen(rows[i].text), plain, extra);
        g_assert_cmpstr(plain->str, ==, rows[i].plain);
        g_assert_cmpstr(extra->str, ==, rows[i].extra);
    }
}

static void test_a_query_becomes_terms(void) {
    static const char *const rows[][2] = {
        {"Open a_b", "open|a|b|a_b|"}, {"\"red fox\" “one” \"and no end", "red|fox|one|and|no|end|red fox|"},
        {"pre* fix", "pre*|fix|"},     {"東京都 の", "東 京|京 都|の|"},
        {"a a a a b", "a|a|b|"},       {"NEAR(title: -x)", "near|title|x|"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(WpTerms) terms = wp_terms_parse(rows[i][0], FALSE);
        g_autoptr(GString) seen = g_string_new("");
        for (const WpTerm *term = terms->items; term->kind != WP_TERM_WHOLE; term++)
            g_string_append_printf(seen, "%s%s|", term->text, term->is_open ? "*" : "");
        g_assert_cmpstr(seen->str, ==, rows[i][1]);
    }
}

static void test_slips_are_counted_in_characters(void) {
    static const struct {
        const char *one, *other;
        guint slips;
    } rows[] = {{"table", "table", 0}, {"table", "tabel", 1}, {"table", "able", 1},
                {"дом", "дым", 1},     {"", "abc", 3},        {"kitten", "sitting", 3}};
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_assert_cmpuint(wp_edit_distance(rows[i].one, rows[i].other), ==, rows[i].slips);
        g_assert_cmpuint(wp_edit_distance(rows[i].other, rows[i].one), ==, rows[i].slips);
    }
}

static char *random_text(GRand *random, int most_pieces) {
    static const char *const pieces[] = {
        "a",  "Bc", " ", " ", "_", ".", "\"", "*", "é", "\xcc\x81",
        "東", "京", "ﾞ", "ß", "½", "ﷺ", "。", "+", "#", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"};
    GString *text = g_string_new("");
    for (int left = g_rand_int_range(random, 0, most_pieces); left > 0; left--)
        g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    return g_string_free(text, FALSE);
}

static void test_any_text_gives_clean_words_and_marks(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (int round = 0; round < 1500; round++) {
        g_autofree char *query = random_text(random, 8);
        g_autofree char *text = random_text(random, 250);
        WpWords words;
        for (wp_words_begin(&words, text, strlen(text)); wp_words_next(&words);)
            g_assert_true(*words.word && g_utf8_validate(words.word, -1, NULL) &&
                          !strpbrk(words.word, " \"*_"));

        g_autoptr(WpTerms) terms = wp_terms_parse(query, FALSE);
        g_autoptr(GStringChunk) memory = g_string_chunk_new(64);
        WpMarkedText snippet = wp_cut_snippet(terms, text, (guint)g_rand_int_range(random, 0, 60), memory);
        g_assert_true(g_utf8_validate(snippet.text, -1, NULL));
        for (guint i = 0, end = 0; i < snippet.mark_count; end = snippet.marks[i++].end) {
            g_assert_true(end <= snippet.marks[i].start && snippet.marks[i].start < snippet.marks[i].end);
            g_assert_true(g_utf8_validate_len(snippet.text + snippet.marks[i].start,
                                              snippet.marks[i].end - snippet.marks[i].start, NULL));
        }
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
#define ADD(test) g_test_add_func("/words/" #test, test_##test)
    ADD(text_is_cut_and_folded);
    ADD(a_query_becomes_terms);
    ADD(slips_are_counted_in_characters);
    ADD(any_text_gives_clean_words_and_marks);
    return g_test_run();
}
