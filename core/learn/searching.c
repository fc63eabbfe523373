#include "core/learn/searching.h"

#include <math.h>
#include <sodium.h>
#include <string.h>

#include "core/arrays.h"
#include "core/map/language.h"
#include "core/map/path_words.h"
#include "core/tokens.h"

static int by_text(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

typedef struct {
    GString *folded;
    char *rest; /* the query, with spaces where a word with signs stood */
    gboolean has_words;
} Folding;

static void take_signed(const WpToken *token, void *data) {
    const Folding *folding = data;
    if (token->kind != WP_TOKEN_SIGNED && (token->kind != WP_TOKEN_OPERATOR || folding->has_words))
        return;
    g_string_append_printf(folding->folded, "%s%s", folding->folded->len ? " " : "", token->text);
    memset(folding->rest + token->first_byte, ' ', token->end_byte - token->first_byte);
}

/* A word keeps its signs, since C++ is not C. A run of unspaced characters stays whole: in another order they
 * are another word. */
static char **folded_words(const char *query) {
    g_autoptr(GString) folded = g_string_new("");
    g_autofree char *rest = g_strdup(query);
    wp_tokens_each(query, strlen(query), take_signed, &(Folding){folded, rest, wp_words_any(query)});
    WpWords words;
    for (wp_words_begin(&words, rest, strlen(rest)); wp_words_next(&words);) {
        if (folded->len && !(words.is_unspaced && words.is_joined))
            g_string_append_c(folded, ' ');
        g_string_append_len(folded, words.word, (gssize)words.length);
    }
    return g_strsplit(folded->str, " ", -1);
}

guint64 wp_query_digest(const char *query) {
    g_auto(GStrv) words = folded_words(query);
    guint count = g_strv_length(words);
    if (count == 0)
        return 0;
    qsort(words, count, sizeof *words, by_text);
    guint64 digest[crypto_generichash_BYTES_MIN / sizeof(guint64)];
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, sizeof digest);
    for (guint i = 0; i < count; i++)
        if (i == 0 || !g_str_equal(words[i], words[i - 1]))
            crypto_generichash_update(&state, (const guint8 *)words[i], strlen(words[i]) + 1);
    crypto_generichash_final(&state, (guint8 *)digest, sizeof digest);
    return GUINT64_FROM_LE(digest[0]) | 1;
}

char *wp_query_as_kept(const char *query) {
    GString *kept = g_string_new("");
    guint characters = 0;
    for (const char *at = query; *at && characters < WP_KEPT_QUERY_CHARACTERS; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        gboolean is_gap = g_unichar_isspace(character) || g_unichar_iscntrl(character);
        if (is_gap && (kept->len == 0 || kept->str[kept->len - 1] == ' '))
            continue;
        g_string_append_unichar(kept, is_gap ? ' ' : g_unichar_tolower(character));
        characters++;
    }
    return g_strchomp(g_string_free(kept, FALSE));
}

WpLinkedWords wp_words_to_link(const WpMap *map, const WpPage *chosen, const char *query) {
    const WpMapSite *site = wp_map_site(map, chosen->facts.site);
    return wp_linked_words(query, wp_language_at(map, site, chosen->facts.path, &WP_AUDIENCE_OWNER), NULL);
}

#define SIDEBAR_LINKS 12
#define READER_SLOTS 16384
#define OPEN_CHOICES 4
#define JUMP_SLOTS 1024
#define JUMP_MS 10000
/* A voter record counts to 255, so an address's searches for the day are counted in several. */
#define QUOTA_VOTERS 8
#define SEARCHES_A_RECORD 250
/* Of an address in a day. Each makes records for all its words, and enough would push out the address's own.
 */
#define LINKING_CHOICES 250

typedef enum {
    RECORD_SEARCH,   /* of a visitor, as Progress */
    RECORD_SEARCHES, /* of an address, for one query */
    RECORD_QUOTA,    /* of an address, for any; with detail 1, its choices that link words */
    RECORD_CHOICE,   /* of a visitor, for one page */
    RECORD_CHOICES,  /* of an address; of nobody, everyone's modulo 256 */
    RECORD_CHOOSER,  /* of an address, for one page */
    RECORD_WATCHED,  /* of a visitor, for one query */
    RECORD_WORD,     /* of an address, for one word and page; for page 0, for any page */
} Record;

typedef enum {
    PROGRESS_NONE,
    PROGRESS_SEARCHED,
    PROGRESS_FOLLOWED,
} Progress;

/* A choice whose weight may still change. */
typedef struct {
    guint64 words;
    gint64 time;
    WpPageId page; /* 0: none */
    WpSiteId site;
    float credit;
    guint8 turn;
    guint8 was_timed, went_on;
    WpLinkedWords linked;
} Choice;

/* A reader who loses their slot to another keeps the credit that they had. */
typedef struct {
    guint64 visitor;
    Choice choices[OPEN_CHOICES]; /* newest first */
} Searcher;

/* A search of the site's own, which may lead straight to the page of that name. */
typedef struct {
    guint64 visitor;
    gint64 time;
    WpSiteId site;
    char *query;
} Jump;

struct WpSearching {
    const WpLearnSettings *settings;
    WpVoters *voters;
    Searcher readers[READER_SLOTS];
    Jump jumps[JUMP_SLOTS];
};

/* One action being applied. */
typedef struct {
    WpSearching *searching;
    const WpMap *map;
    const WpAction *action;
    Searcher *reader;
    GArray *changes;
    guint64 visitor, address;
} Context;

WpSearching *wp_searching_new(const WpLearnSettings *settings) {
    WpSearching *searching = g_new0(WpSearching, 1);
    searching->settings = settings;
    searching->voters = wp_voters_new(0, 8);
    return searching;
}

void wp_searching_free(WpSearching *searching) {
    for (guint i = 0; i < JUMP_SLOTS; i++)
        g_free(searching->jumps[i].query);
    wp_voters_free(searching->voters);
    g_free(searching);
}

static void clear_change(void *change) {
    g_free(((WpSearchChange *)change)->query);
}

GArray *wp_search_changes_new(void) {
    return wp_array_new(sizeof(WpSearchChange), clear_change);
}

static const WpLearnSettings *settings_on(const Context *turn, WpSiteId site) {
    return wp_map_learn_settings(turn->map, site, turn->searching->settings);
}

static guint64 todays_key(const Context *turn, Record record, guint64 voter, guint64 words, guint32 detail) {
    return wp_voter_key(voter, (guint32)wp_day_of(turn->action->event.time) << 3 | record, detail, words);
}

static guint64 everyones_key(guint64 words, WpSiteId site) {
    return wp_voter_key(0, RECORD_CHOICES, site, words);
}

/* Counts one more, unless that would pass `most`. */
static gboolean take(const Context *turn, guint64 key, guint8 most) {
    guint8 taken = wp_voters_get(turn->searching->voters, key);
    if (taken < most)
        wp_voters_set(turn->searching->voters, key, taken + 1);
    return taken < most;
}

static void set_credit(const Context *turn, Choice *choice, float credit) {
    guint8 since =
        wp_voters_get(turn->searching->voters, everyones_key(choice->words, choice->site)) - choice->turn;
    WpSearchChange change = {.words = choice->words,
                             .page = choice->page,
                             .linked = choice->linked,
                             .weight =
                                 (credit - choice->credit) * exp2(-(double)since / WP_CHOICE_HALF_LIFE)};
    choice->credit = credit;
    if (change.weight != 0)
        g_array_append_val(turn->changes, change);
}

static void note_reading(const Context *turn, Choice *choice, gint64 milliseconds) {
    if (!settings_on(turn, choice->site)->dwell || choice->went_on)
        return;
    float credit = wp_credit_for_reading(milliseconds);
    set_credit(turn, choice, choice->was_timed ? MAX(credit, choice->credit) : credit);
    choice->was_timed = TRUE;
}

/* Without the script, coming back to search is the only sign of how long a page was read. */
static void note_return(const Context *turn) {
    Choice *last = &turn->reader->choices[0];
    if (turn->reader->visitor == turn->visitor && last->page && !last->was_timed)
        note_reading(turn, last, turn->action->event.time - last->time);
}

static Choice *open_choice(const Context *turn, const WpUrl *url) {
    const WpPage *page = wp_map_find(turn->map, url);
    for (Choice *choice = turn->reader->choices; page && choice < turn->reader->choices + OPEN_CHOICES;
         choice++)
        if (choice->page == page->facts.id && turn->action->event.time - choice->time < WP_VISIT_PAUSE_MS)
            return choice;
    return NULL;
}

static void note_browsing(const Context *turn) {
    const WpAction *action = turn->action;
    Choice *shown = open_choice(turn, &action->page);
    if (action->event.kind == WP_EVENT_READING && shown)
        note_reading(turn, shown, action->event.value);
    if (action->event.kind != WP_EVENT_VIEW || action->event.value & WP_VIEW_RETURN)
        return;
    Choice *left = open_choice(turn, &action->referrer);
    if (left && left != shown) {
        set_credit(turn, left, 1);
        left->went_on = TRUE;
    }
}

/* Counts the search, and its being followed, once for each visitor and day. FALSE if the address has had its
 * share. */
static gboolean count_search(const Context *turn, WpSearchChange *change, Progress progress) {
    WpVoters *voters = turn->searching->voters;
    guint64 query = (guint64)g_str_hash(change->query) << 32 ^ change->words;
    guint64 key = todays_key(turn, RECORD_SEARCH, turn->visitor, query, change->site);
    Progress before = wp_voters_get(voters, key);
    guint64 address_key = todays_key(turn, RECORD_SEARCHES, turn->address, query, change->site);
    gboolean is_new = wp_voters_get(voters, address_key) == 0;
    if (before == PROGRESS_NONE &&
        !(take(turn, address_key, WP_VOTES_AN_ADDRESS) &&
          take(turn, todays_key(turn, RECORD_QUOTA, turn->address, (query >> 32) % QUOTA_VOTERS, 0),
               SEARCHES_A_RECORD)))
        return FALSE;
    change->searched = before == PROGRESS_NONE;
    change->is_new_searcher = change->searched && is_new;
    change->unanswered = change->searched && turn->action->search->found_nothing;
    change->followed = progress == PROGRESS_FOLLOWED && before != PROGRESS_FOLLOWED;
    wp_voters_set(voters, key, MAX(before, progress));
    return TRUE;
}

/* By rewording a query, one address could otherwise strengthen a link, or wear out a word's others, all day.
 */
static WpLinkedWords take_words(const Context *turn, const char *query, const WpPage *chosen) {
    WpLinkedWords taken = {0};
    if (!take(turn, todays_key(turn, RECORD_QUOTA, turn->address, 0, 1), LINKING_CHOICES))
        return taken;
    WpLinkedWords all = wp_words_to_link(turn->map, chosen, query);
    guint8 repeats = wp_map_counts_repeats(turn->map, chosen->facts.site) ? WP_VOTES_AN_ADDRESS : 1;
    for (guint i = 0; i < all.count; i++)
        if (take(turn, todays_key(turn, RECORD_WORD, turn->address, all.digests[i], chosen->facts.id),
                 repeats) &&
            take(turn, todays_key(turn, RECORD_WORD, turn->address, all.digests[i], 0), WP_VOTES_AN_ADDRESS))
            taken.digests[taken.count++] = all.digests[i];
    return taken;
}

static void count_choice(const Context *turn, WpSearchChange *change, const WpPage *chosen) {
    WpPageId page = chosen->facts.id;
    WpSiteId site = chosen->facts.site;
    WpVoters *voters = turn->searching->voters;
    if (!take(turn, todays_key(turn, RECORD_CHOICE, turn->visitor, change->words, page), 1))
        return;
    note_return(turn);
    if (!take(turn, todays_key(turn, RECORD_CHOICES, turn->address, change->words, site),
              WP_VOTES_AN_ADDRESS))
        return;
    change->page = page;
    change->weight = 1;
    change->min_visitors = settings_on(turn, site)->min_visitors;
    change->half_life = settings_on(turn, site)->half_life;
    change->linked = take_words(turn, change->query, chosen);
    change->chooser = MAX((guint16)(turn->address >> 32), 1);
    change->is_new_chooser =
        take(turn, todays_key(turn, RECORD_CHOOSER, turn->address, change->words, page), 1);
    guint8 number = wp_voters_get(voters, everyones_key(change->words, site)) + 1;
    wp_voters_set(voters, everyones_key(change->words, site), number);

    Searcher *reader = turn->reader;
    if (reader->visitor != turn->visitor)
        *reader = (Searcher){.visitor = turn->visitor};
    memmove(reader->choices + 1, reader->choices, (OPEN_CHOICES - 1) * sizeof(Choice));
    reader->choices[0] = (Choice){.words = change->words,
                                  .time = turn->action->event.time,
                                  .page = page,
                                  .site = site,
                                  .credit = 1,
                                  .turn = number,
                                  .linked = change->linked};
}

static Jump *jump_of(const Context *turn) {
    return &turn->searching->jumps[turn->visitor / 2 % JUMP_SLOTS];
}

/* Where a long sidebar links most pages, as MkDocs's does, every search would seem to have failed. */
static gboolean may_be_menu_click(const WpMapSite *site, const WpPage *chosen) {
    guint menu_links = 0;
    for (guint i = 0; chosen->is_everywhere && i < chosen->facts.written_count; i++)
        menu_links += !chosen->facts.written[i].in_main;
    return chosen->is_everywhere && (menu_links < SIDEBAR_LINKS || menu_links * 2 < site->public_pages);
}

/* FALSE for a choice that was probably a click on a menu, or that the script would have reported. */
static gboolean note_sites_own(const Context *turn, const WpMapSite *site, const WpPage *chosen) {
    const WpAction *action = turn->action;
    guint64 watched =
        todays_key(turn, RECORD_WATCHED, turn->visitor, wp_query_digest(action->search->query), site->id);
    if (action->event.value & WP_SEARCH_WATCHED)
        wp_voters_set(turn->searching->voters, watched, 1);
    if (!chosen) {
        g_free(jump_of(turn)->query);
        *jump_of(turn) = (Jump){turn->visitor, action->event.time, site->id, g_strdup(action->search->query)};
    }
    return !chosen || !(action->event.value & WP_SEARCH_REFERRED) ||
           !(may_be_menu_click(site, chosen) || g_str_equal(chosen->facts.path, site->home) ||
             wp_voters_get(turn->searching->voters, watched));
}

/* MkDocs Material names the words to mark by h, which elsewhere is too common a name to drop. */
const WpPage *wp_find_chosen(const WpMap *map, const WpUrl *url, const WpAudience *audience) {
    const WpPage *page = wp_map_find(map, url);
    const char *marked = url->path ? strstr(url->path, "?h=") : NULL;
    if (!marked ||
        wp_may_show(page, &(WpAudience){.clearance = MIN(audience->clearance, WP_VISIBILITY_MEMBERS)}))
        return page;
    g_autofree char *unmarked = g_strndup(url->path, (gsize)(marked - url->path));
    return wp_map_find(map, &(WpUrl){url->origin, unmarked, NULL});
}

static void note_search(const Context *turn) {
    const WpSearchAction *search = turn->action->search;
    const WpMapSite *site = wp_map_find_site(turn->map, &search->home);
    const WpAudience audience = {.clearance = search->clearance, .site = site ? site->id : 0};
    const WpPage *chosen = wp_find_chosen(turn->map, &turn->action->page, &audience);
    /* A configured site may have partners. Choosing their page follows a search, but teaches neither site. */
    gboolean is_partners = site && site->learn && chosen && chosen->facts.site != site->id &&
                           wp_may_show(chosen, &(WpAudience){.clearance = WP_VISIBILITY_PUBLIC});
    /* A hidden page has no more effect than an unknown one. */
    if ((search->home.origin && !site) ||
        (turn->action->page.path && !is_partners && !wp_may_show(chosen, &audience)))
        return;
    wp_voters_begin_event(turn->searching->voters, &turn->action->event);
    if (site && turn->action->event.value & WP_SEARCH_OF_SITE && !note_sites_own(turn, site, chosen))
        return;
    if (!chosen)
        note_return(turn);
    WpSearchChange change = {.day = wp_day_of(turn->action->event.time),
                             .time = turn->action->event.time,
                             .site = audience.site,
                             .query = wp_query_as_kept(search->query),
                             .words = wp_query_digest(search->query)};
    if (*change.query && count_search(turn, &change, chosen ? PROGRESS_FOLLOWED : PROGRESS_SEARCHED) &&
        chosen && !is_partners && change.words)
        count_choice(turn, &change, chosen);
    if (change.searched || change.followed || change.page)
        g_array_append_val(turn->changes, change);
    else
        clear_change(&change);
}

/* The view that follows at once is the search's choice, if its page is named by the very words. */
static void note_jump(const Context *turn) {
    const WpAction *view = turn->action;
    Jump *jump = jump_of(turn);
    if (view->event.kind != WP_EVENT_VIEW || jump->visitor != turn->visitor || !jump->query ||
        !view->page.path)
        return;
    g_autofree char *query = g_steal_pointer(&jump->query);
    const WpMapSite *site = wp_map_site(turn->map, jump->site);
    const char *namespace_end = strrchr(query, ':');
    WpPathWords words;
    wp_path_words_read(&words, view->page.path);
    if (!site || view->event.time - jump->time > JUMP_MS || !*words.name ||
        wp_query_digest(words.name) != wp_query_digest(namespace_end ? namespace_end : query))
        return;
    WpSearchAction search = {.query = query, .home = {site->origin, site->home, NULL}};
    WpAction choice = {.event = view->event, .page = view->page, .search = &search};
    choice.event.value = 0;
    Context choosing = *turn;
    choosing.action = &choice;
    note_search(&choosing);
}

/* A reader's open choices go with them to their new pseudonym at midnight. */
static Searcher *slot_of(WpSearching *searching, const WpEvent *event) {
    /* Pseudonyms are odd. */
    Searcher *slot = &searching->readers[event->visitor / 2 % READER_SLOTS];
    Searcher *former = &searching->readers[event->former_visitor / 2 % READER_SLOTS];
    if (event->former_visitor && former->visitor == event->former_visitor) {
        former->visitor = event->visitor;
        *slot = *former;
    }
    return slot;
}

void wp_searching_apply(WpSearching *searching, const WpMap *map, const WpAction *action, GArray *changes) {
    const WpEvent *event = &action->event;
    Context turn = {
        searching, map, action, slot_of(searching, event), changes, event->visitor, wp_event_voter(event)};
    if (action->search) {
        note_search(&turn);
        return;
    }
    if (turn.reader->visitor == turn.visitor)
        note_browsing(&turn);
    note_jump(&turn);
}
