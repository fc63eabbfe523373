#include "core/search/activation/ties.h"

/* A page's written links share this many votes, so that they carry activation until clicks take over. */
#define WRITTEN_VOTES 20.0
#define FURNITURE_WEIGHT 0.1F
#define MOST_TIES 1000
/* A written link is dearer to read than a learned one, for its page must be fetched. */
#define WRITTEN_LINK_COST 3

/* What each kind of evidence is worth beside a click. Those of the rules multiply their bonuses. */
typedef struct {
    double rules[WP_RULE_COUNT], ahead, together;
    float least_share;
    gboolean has_written;
} Mix;

#define ALL_EVIDENCE .has_written = TRUE, .rules = {1, 0.6, 0.7}, .ahead = 0.01, .together = 0.01

static const Mix mixes[] = {
    [WP_TIES_STRONG] = {ALL_EVIDENCE, .least_share = 0.002F},
    [WP_TIES_ALL] = {ALL_EVIDENCE},
    [WP_TIES_DIRECT] = {.has_written = TRUE, .rules = {[WP_RULE_FREQUENCY] = 1}},
    [WP_TIES_AHEAD] = {.ahead = 0.6},
};

/* Each fills `out` with weights in place of shares, and returns how many. */

static guint read_written(const WpTieReader *reader, const WpPage *page, WpTie *out) {
    guint count = 0;
    double total = 0;
    for (guint i = 0; i < page->facts.written_count; i++) {
        WpWrittenLink link = page->facts.written[i];
        const WpPage *to = link.in_main ? wp_map_destination(reader->map, link.to) : NULL;
        if (to == page || !wp_may_show(to, reader->audience))
            continue;
        out[count] = (WpTie){to->facts.id, to->is_everywhere ? FURNITURE_WEIGHT : 1, WP_TIE_WRITTEN};
        total += out[count++].share;
    }
    float per_weight = (float)(WRITTEN_VOTES / MAX(total, 1));
    for (guint i = 0; i < count; i++)
        out[i].share *= per_weight;
    return count;
}

static gboolean link_counts(const WpTieReader *reader, const WpLink *link) {
    return wp_link_counts(link, reader->settings) && wp_may_show_id(reader->map, link->to, reader->audience);
}

static guint read_learned(const WpTieReader *reader, const Mix *mix, const WpLinks *links, WpTie *out) {
    const double *bonuses = reader->settings->bonuses.of;
    float per_click = (float)(mix->rules[WP_RULE_FREQUENCY] * bonuses[WP_RULE_FREQUENCY] / links->scale);
    float per_jump = (float)(mix->rules[WP_RULE_TRANSITIVITY] * bonuses[WP_RULE_TRANSITIVITY] / links->scale);
    float per_return = (float)(mix->rules[WP_RULE_SYMMETRY] * bonuses[WP_RULE_SYMMETRY] / links->scale);
    guint count = 0;
    for (guint i = 0; i < links->count; i++) {
        const WpLink *link = &links->items[i];
        float onward =
            per_click * link->strength[WP_RULE_FREQUENCY] + per_jump * link->strength[WP_RULE_TRANSITIVITY];
        float weight = onward + per_return * link->strength[WP_RULE_SYMMETRY];
        if (weight > 0 && link_counts(reader, link))
            out[count++] = (WpTie){link->to, weight, onward > 0 ? WP_TIE_ONWARD : WP_TIE_OTHER};
    }
    return count;
}

static guint read_companions(const WpTieReader *reader, const Mix *mix, const WpLinks *links, WpTie *out) {
    float per_ahead = (float)(mix->ahead / links->scale);
    float per_together = (float)(mix->together / links->scale);
    guint count = 0;
    for (guint i = 0; i < links->companions.count; i++) {
        const WpCompanion *mate = &links->companions.items[i];
        float weight = per_ahead * mate->ahead + per_together * mate->together;
        if (mate->visitors >= reader->settings->min_visitors && weight > 0 &&
            wp_may_show_id(reader->map, mate->to, reader->audience))
            out[count++] = (WpTie){mate->to, weight, mate->ahead > 0 ? WP_TIE_ONWARD : WP_TIE_OTHER};
    }
    return count;
}

static guint count_from(const WpTie *row, guint count, float least) {
    guint passing = 0;
    for (guint i = 0; i < count; i++)
        passing += row[i].share >= least;
    return passing;
}

/* Moves the strongest MOST_TIES of a longer row to its front. Those that get the last places are only within
 * a factor of two of the strongest left out, which spares a sort. */
static void keep_strongest(WpTie *row, guint count) {
    float bar = 2.0F / MOST_TIES; /* shares sum to 1, so too many cannot pass this */
    while (count_from(row, count, bar / 2) < MOST_TIES)
        bar /= 2;
    guint last_places = MOST_TIES - count_from(row, count, bar);
    guint kept = 0;
    for (guint i = 0; i < count; i++) {
        gboolean is_borderline = row[i].share < bar && row[i].share >= bar / 2 && last_places > 0;
        last_places -= is_borderline;
        if (row[i].share >= bar || is_borderline)
            row[kept++] = row[i];
    }
}

void wp_ties_append(WpTieReader *reader, const WpPage *page, WpTieChoice choice, GArray *ties) {
    const Mix *mix = &mixes[choice];
    guint first = ties->len;
    guint room = page->facts.written_count + page->links.count + page->links.companions.count;
    if (room == 0)
        return;
    g_array_set_size(ties, first + room);
    WpTie *row = &g_array_index(ties, WpTie, first);
    guint written = mix->has_written ? read_written(reader, page, row) : 0;
    const WpRankSettings settings =
        wp_rank_settings_on(reader->settings, reader->map, reader->audience, page);
    WpTieReader on_page = *reader;
    on_page.settings = &settings;
    guint count = written + read_learned(&on_page, mix, &page->links, row + written);
    count += read_companions(&on_page, mix, &page->links, row + count);
    reader->allowance -= count - written + WRITTEN_LINK_COST * written;

    /* Where no links are written their votes still stand, so that one click never carries everything. */
    double total = WRITTEN_VOTES;
    for (guint i = written; i < count; i++)
        total += row[i].share;
    float per_weight = (float)(1 / total);
    guint kept = 0;
    for (guint i = 0; i < count; i++) {
        row[kept] = row[i];
        row[kept].share *= per_weight;
        kept += row[kept].share >= mix->least_share;
    }
    if (kept > MOST_TIES)
        keep_strongest(row, kept);
    g_array_set_size(ties, first + MIN(kept, MOST_TIES));
}

/* 0 if it is hidden. The page is fetched only where the link cannot be taken as it stands. */
static WpPageId visible_destination(const WpTieReader *reader, WpPageId id) {
    if (wp_may_show_id(reader->map, id, reader->audience))
        return id;
    const WpPage *page = wp_map_destination(reader->map, id);
    return wp_may_show(page, reader->audience) ? page->facts.id : 0;
}

guint wp_ties_count_cited(WpTieReader *reader, const WpPage *page, const WpPageId *ids, guint count) {
    guint cited = 0; /* a bit for each */
    guint read = 0;
    for (guint i = 0; i < page->facts.written_count; i++) {
        WpWrittenLink link = page->facts.written[i];
        WpPageId to = link.in_main ? visible_destination(reader, link.to) : 0;
        read += to != 0;
        for (guint j = 0; j < count; j++)
            cited |= (guint)(to == ids[j]) << j;
    }
    reader->allowance -= read;
    return (guint)__builtin_popcount(cited);
}

double wp_ties_wear(WpTieReader *reader, const WpPage *page) {
    double wear = 0;
    guint count = 0;
    for (guint i = 0; i < page->links.count; i++) {
        const WpLink *link = &page->links.items[i];
        if (link_counts(reader, link)) {
            wear += link->strength[WP_RULE_SYMMETRY];
            count++;
        }
    }
    reader->allowance -= count;
    return wear / page->links.scale;
}
