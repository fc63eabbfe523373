/* Stems are known by their hashes alone, so memory does not follow the size of the vocabulary. */
#include "core/study/terms.h"

#include <math.h>
#include <string.h>

#include "core/text/stems.h"
#include "core/text/words.h"

#define SLOTS_A_PAGE 8192
#define MOST_SLOTS (1U << 22)
#define REMEMBERED_WORDS (1U << 16)
#define MOST_COLUMNS 200000
#define MOST_CELLS 10000000
#define LONGEST_ROW 1000
#define SHORTEST_ROW 32
#define TITLE_WEIGHT 4
#define HEADING_WEIGHT 1
#define FNV_BASIS 0xcbf29ce484222325U
#define FNV_PRIME 0x100000001b3U

typedef struct {
    guint32 pages;  /* that hold the stem */
    guint32 count;  /* in the page in hand */
    guint32 column; /* plus one */
} Slot;

typedef struct {
    guint64 word;
    guint32 slot;
} Remembered;

typedef struct {
    Slot *slots;
    guint slot_count;
    Remembered *remembered; /* stemming costs far more than all else that is done to a word */
    WpStemmer *stemmer;
    char language[4];
    GArray *held; /* WpCell: the slots of the page in hand */
} Counter;

static guint64 hash_bytes(guint64 hash, const char *bytes, gsize length) {
    for (gsize i = 0; i < length; i++)
        hash = (hash ^ (guchar)bytes[i]) * FNV_PRIME;
    return (hash ^ hash >> 29) * FNV_PRIME;
}

static guint32 slot_of_hash(const Counter *counter, guint64 hash) {
    return (guint32)(hash ^ hash >> 32) % counter->slot_count;
}

static guint32 slot_of_word(Counter *counter, guint64 hash, const char *word, gsize length) {
    Remembered *known = &counter->remembered[(hash ^ hash >> 32) % REMEMBERED_WORDS];
    if (known->word != hash) {
        char whole[WP_WORD_MAX_BYTES + 1] = "";
        memcpy(whole, word, length);
        const char *stem = wp_stem(counter->stemmer, whole);
        *known = (Remembered){hash, slot_of_hash(counter, hash_bytes(FNV_BASIS, stem, strlen(stem)))};
    }
    return known->slot;
}

static void count_slot(Counter *counter, guint32 slot, guint weight) {
    if (counter->slots[slot].count == 0)
        g_array_append_vals(counter->held, &(WpCell){.column = slot}, 1);
    counter->slots[slot].count += weight;
}

static void count_text(Counter *counter, const char *text, guint weight) {
    guint64 basis = hash_bytes(FNV_BASIS, counter->language, strlen(counter->language));
    guint64 character_before = 0;
    for (gsize length = 0; text && *text; text += length + (text[length] == ' ')) {
        length = (gsize)(strchrnul(text, ' ') - text);
        guint64 hash = hash_bytes(basis, text, length);
        /* Where each character is a word, as in Chinese, it is pairs of them that carry meaning. */
        gboolean is_character = length > 2 && g_utf8_next_char(text) == text + length;
        if (is_character && character_before)
            count_slot(counter, slot_of_hash(counter, hash_bytes(character_before, text, length)), weight);
        character_before = is_character ? hash : 0;
        if (length > 1 && length <= WP_WORD_MAX_BYTES)
            count_slot(counter, slot_of_word(counter, hash, text, length), weight);
    }
}

static void count_page(Counter *counter, const WpCirclePage *page, const WpWordSource *source) {
    for (guint i = 0; i < counter->held->len; i++)
        counter->slots[g_array_index(counter->held, WpCell, i).column].count = 0;
    g_array_set_size(counter->held, 0);
    if (!g_str_equal(counter->language, page->language)) {
        g_clear_pointer(&counter->stemmer, wp_stemmer_free);
        counter->stemmer = wp_stemmer_new(page->language);
        memcpy(counter->language, page->language, sizeof counter->language);
    }
    WpPageWords words = source->read(page->id, source->data);
    count_text(counter, words.title, TITLE_WEIGHT);
    count_text(counter, words.headings, HEADING_WEIGHT);
    count_text(counter, words.body, 1);
}

/* How many pages must hold a stem for it to get a column. */
static guint least_pages(const Counter *counter, guint pages) {
    g_autofree guint *stems_by_pages = g_new0(guint, pages + 1);
    for (guint i = 0; i < counter->slot_count; i++)
        stems_by_pages[counter->slots[i].pages]++;
    guint least = pages + 1;
    for (guint columns = 0; least > 2 && columns + stems_by_pages[least - 1] <= MOST_COLUMNS;)
        columns += stems_by_pages[--least];
    return least;
}

static void add_row(WpSparse *matrix, Counter *counter, guint pages, guint least) {
    WpCell *cells = (WpCell *)(void *)counter->held->data;
    double squares = 0;
    for (guint i = 0; i < counter->held->len; i++) {
        const Slot *slot = &counter->slots[cells[i].column];
        float weight = (1 + logf((float)slot->count)) * logf((float)pages / (float)MAX(slot->pages, 1));
        squares += (double)weight * weight;
        cells[i].value = slot->pages >= least ? weight : 0;
    }
    wp_cells_sort(cells, counter->held->len);
    guint room = CLAMP(MOST_CELLS / pages, SHORTEST_ROW, LONGEST_ROW);
    for (guint i = 0; i < MIN(counter->held->len, room) && cells[i].value > 0; i++) {
        Slot *slot = &counter->slots[cells[i].column];
        if (!slot->column)
            slot->column = matrix->columns + 1;
        wp_sparse_add(matrix, slot->column - 1, (float)(cells[i].value / sqrt(squares)));
    }
    wp_sparse_end_row(matrix);
}

WpSparse *wp_weigh_terms(const WpCircle *circle, const WpWordSource *source, const WpStop *stop) {
    guint slot_count = CLAMP(circle->count, 16, MOST_SLOTS / SLOTS_A_PAGE) * SLOTS_A_PAGE;
    g_autofree Slot *slots = g_new0(Slot, slot_count);
    g_autofree Remembered *remembered = g_new0(Remembered, REMEMBERED_WORDS);
    g_autoptr(GArray) held = g_array_sized_new(FALSE, FALSE, sizeof(WpCell), LONGEST_ROW);
    Counter counter = {slots, slot_count, remembered, wp_stemmer_new(""), "", held};
    for (guint page = 0; page < circle->count && !wp_is_stopped(stop); page++) {
        count_page(&counter, &circle->pages[page], source);
        for (guint i = 0; i < held->len; i++)
            slots[g_array_index(held, WpCell, i).column].pages++;
    }
    guint least = least_pages(&counter, circle->count);
    WpSparse *matrix = wp_sparse_new(0);
    for (guint page = 0; page < circle->count && !wp_is_stopped(stop); page++) {
        count_page(&counter, &circle->pages[page], source);
        add_row(matrix, &counter, circle->count, least);
    }
    g_clear_pointer(&counter.stemmer, wp_stemmer_free);
    return matrix;
}
