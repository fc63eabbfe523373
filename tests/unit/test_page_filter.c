/* The gzip append and the filter, against zlib as the judge. Each round's seed is its number. */
#define ZLIB_CONST
#include <string.h>
#include <zlib.h>

#include "proxy/relay/deflate.h"
#include "proxy/relay/filter.h"
#include "proxy/relay/gzip.h"

#define ROUNDS 400
#define GZIP_WINDOW (MAX_WBITS + 16)
#define PANEL "<div id=\"wornpath\"></div>"
#define PICK(rand, ...)                                                                                      \
    ((const int[]){__VA_ARGS__})[g_rand_int_range(rand, 0, sizeof((int[]){__VA_ARGS__}) / sizeof(int))]

static GByteArray *bytes_of(const void *data, gsize length) {
    return g_byte_array_append(g_byte_array_sized_new(1), data, (guint)length);
}

static gboolean are_equal(const GByteArray *left, const GByteArray *right) {
    return left->len == right->len && (left->len == 0 || memcmp(left->data, right->data, left->len) == 0);
}

static GByteArray *random_text(GRand *rand, const char *start) {
    GByteArray *text = bytes_of(start, strlen(start));
    int length = g_rand_int_range(rand, 0, PICK(rand, 1, 20, 300, 300, 5000, 5000, 150000));
    int letters = PICK(rand, 1, 4, 26, 256);
    for (int i = 0; i < length; i++)
        g_byte_array_append(text, &(guint8){(guint8)('a' + g_rand_int_range(rand, 0, letters))}, 1);
    return text;
}

static void deflate_into(z_stream *stream, const guint8 *text, guint length, int flush, GByteArray *out) {
    stream->next_in = text;
    stream->avail_in = length;
    do {
        guint8 piece[4096];
        stream->next_out = piece;
        stream->avail_out = sizeof piece;
        g_assert_cmpint(deflate(stream, flush), !=, Z_STREAM_ERROR);
        g_byte_array_append(out, piece, sizeof piece - stream->avail_out);
    } while (stream->avail_out == 0);
}

static void append_member(GRand *rand, const guint8 *text, guint length, GByteArray *out) {
    z_stream stream = {0};
    int level = g_rand_int_range(rand, 0, 10);
    int memory = g_rand_int_range(rand, 1, 10);
    int strategy = PICK(rand, Z_DEFAULT_STRATEGY, Z_FILTERED, Z_HUFFMAN_ONLY, Z_RLE, Z_FIXED);
    g_assert_cmpint(deflateInit2(&stream, level, Z_DEFLATED, GZIP_WINDOW, memory, strategy), ==, Z_OK);
    guint8 field[] = "a.html";
    gz_header header = {.extra = field, .extra_len = 4, .name = field, .comment = field, .hcrc = TRUE};
    if (g_rand_boolean(rand))
        deflateSetHeader(&stream, &header);
    for (int flushes = PICK(rand, 0, 0, 1, 8); flushes > 0; flushes--) {
        guint part = (guint)g_rand_int_range(rand, 0, (int)length + 1);
        deflate_into(&stream, text, part, PICK(rand, Z_PARTIAL_FLUSH, Z_SYNC_FLUSH, Z_FULL_FLUSH, Z_BLOCK),
                     out);
        text += part;
        length -= part;
    }
    deflate_into(&stream, text, length, Z_FINISH, out);
    deflateEnd(&stream);
}

static GByteArray *random_gzip(GRand *rand, const GByteArray *text, int members) {
    GByteArray *gzip = g_byte_array_new();
    for (guint done = 0; members > 0; members--) {
        guint left = text->len - done;
        guint part = members == 1 ? left : (guint)g_rand_int_range(rand, 0, (int)left + 1);
        append_member(rand, text->data + done, part, gzip);
        done += part;
    }
    return gzip;
}

/* Gives the number of members, or 0 unless the stream is whole and sound. `text` gets what could be read. */
static int gunzip(const GByteArray *gzip, GByteArray *text) {
    z_stream stream = {.next_in = gzip->data, .avail_in = gzip->len};
    g_assert_cmpint(inflateInit2(&stream, GZIP_WINDOW), ==, Z_OK);
    int members = 0;
    int result;
    do {
        guint8 piece[4096];
        stream.next_out = piece;
        stream.avail_out = sizeof piece;
        result = inflate(&stream, Z_NO_FLUSH);
        g_byte_array_append(text, piece, sizeof piece - stream.avail_out);
        members += result == Z_STREAM_END;
        if (result == Z_STREAM_END && stream.avail_in > 0)
            result = inflateReset(&stream);
    } while (result == Z_OK);
    inflateEnd(&stream);
    return result == Z_STREAM_END ? members : 0;
}

static guint next_piece(GRand *rand, guint left) {
    guint length = (guint)g_rand_int_range(rand, 1, PICK(rand, 2, 2, 12, 12, 500, 100000));
    return MIN(length, left);
}

static gsize collect(const guint8 *text, gsize length, void *heard) {
    g_byte_array_append(heard, text, (guint)length);
    return G_MAXSIZE;
}

/* Each piece is written to an empty array, as in the relay, where earlier output has gone to the reader. */
static gboolean append_in_pieces(GRand *rand, const GByteArray *gzip, const GByteArray *addition,
                                 GByteArray *out, GByteArray *heard) {
    g_autoptr(WpGzipAppend) stream = wp_gzip_append_new(collect, heard);
    for (guint done = 0, length; done < gzip->len; done += length) {
        g_autoptr(GByteArray) written = g_byte_array_new();
        length = next_piece(rand, gzip->len - done);
        wp_gzip_append_feed(stream, gzip->data + done, length, written);
        g_byte_array_append(out, written->data, written->len);
    }
    return wp_gzip_append_finish(stream, addition->data, addition->len, out);
}

static GByteArray *filter_in_pieces(GRand *rand, WpFilter *filter, const GByteArray *body,
                                    gboolean is_whole) {
    GByteArray *out = g_byte_array_new();
    for (guint done = 0, length; done < body->len; done += length) {
        g_autoptr(GByteArray) written = g_byte_array_new();
        length = next_piece(rand, body->len - done);
        wp_filter_feed(filter, body->data + done, length, written);
        g_byte_array_append(out, written->data, written->len);
    }
    wp_filter_finish(filter, is_whole, out);
    return out;
}

static gboolean any_stream_gains_the_addition(GRand *rand) {
    int members = PICK(rand, 1, 1, 2, 5);
    g_autoptr(GByteArray) text = random_text(rand, "");
    g_autoptr(GByteArray) addition = random_text(rand, "");
    g_autoptr(GByteArray) gzip = random_gzip(rand, text, members);
    g_autoptr(GByteArray) out = g_byte_array_new();
    g_autoptr(GByteArray) heard = g_byte_array_new();
    g_autoptr(GByteArray) decoded = g_byte_array_new();
    const char *padding = g_rand_boolean(rand) ? "\0\n\0" : "\x1f\n\0";
    g_byte_array_append(gzip, (const guint8 *)padding, PICK(rand, 0, 0, 1, 3));
    return append_in_pieces(rand, gzip, addition, out, heard) && are_equal(heard, text) &&
           gunzip(out, decoded) == 1 &&
           are_equal(decoded, g_byte_array_append(text, addition->data, addition->len));
}

static gboolean cut_stream_gains_nothing_and_stays_cut(GRand *rand) {
    g_autoptr(GByteArray) text = random_text(rand, "");
    g_autoptr(GByteArray) addition = bytes_of(PANEL, strlen(PANEL));
    g_autoptr(GByteArray) gzip = random_gzip(rand, text, 1);
    g_autoptr(GByteArray) out = g_byte_array_new();
    g_autoptr(GByteArray) heard = g_byte_array_new();
    g_autoptr(GByteArray) decoded = g_byte_array_new();
    g_byte_array_set_size(gzip, gzip->len - (guint)g_rand_int_range(rand, 1, PICK(rand, 12, (int)gzip->len)));
    return !append_in_pieces(rand, gzip, addition, out, heard) && !gunzip(out, decoded) &&
           are_equal(decoded, heard);
}

static gboolean damaged_stream_stays_damaged(GRand *rand) {
    g_autoptr(GByteArray) text = random_text(rand, "");
    g_autoptr(GByteArray) addition = bytes_of(PANEL, strlen(PANEL));
    g_autoptr(GByteArray) gzip = random_gzip(rand, text, 1);
    g_autoptr(GByteArray) out = g_byte_array_new();
    g_autoptr(GByteArray) ignored = g_byte_array_new();
    guint place = (guint)g_rand_int_range(rand, 0, (int)gzip->len);
    gzip->data[place] ^= (guint8)(1 << g_rand_int_range(rand, 0, 8));
    append_in_pieces(rand, gzip, addition, out, ignored);
    return gunzip(out, ignored) == gunzip(gzip, ignored); /* some bits, such as the date's, mean nothing */
}

static gboolean wrong_checksum_of_any_member_stays_wrong(GRand *rand) {
    g_autoptr(GByteArray) text = random_text(rand, "");
    g_autoptr(GByteArray) gzip = g_byte_array_new();
    g_autoptr(GByteArray) out = g_byte_array_new();
    g_autoptr(GByteArray) ignored = g_byte_array_new();
    for (int member = 0, spoiled = g_rand_int_range(rand, 0, 3); member < 3; member++) {
        append_member(rand, text->data, text->len, gzip);
        gzip->data[gzip->len - (guint)g_rand_int_range(rand, 1, 9)] ^= member == spoiled;
    }
    append_in_pieces(rand, gzip, text, out, ignored);
    return !gunzip(out, ignored);
}

static gboolean page_gains_the_panel_and_is_copied(GRand *rand) {
    gboolean is_gzip = g_rand_boolean(rand);
    gboolean is_fragment = g_rand_boolean(rand);
    guint copy_bytes = (guint)PICK(rand, 1, 100, 1000000);
    g_autoptr(GByteArray) text = random_text(rand, is_fragment ? "<li>" : " <!-- note --><!DOCTYPE html>");
    g_autoptr(GByteArray) body = is_gzip ? random_gzip(rand, text, 1) : bytes_of(text->data, text->len);
    g_autoptr(WpFilter) filter = wp_filter_new(
        &(WpFilterPlan){is_gzip, is_fragment, g_string_new(PANEL), copy_bytes, NULL, NULL, FALSE});
    g_autoptr(GByteArray) out = filter_in_pieces(rand, filter, body, TRUE);
    g_autoptr(GByteArray) decoded = is_gzip ? g_byte_array_new() : g_byte_array_ref(out);
    g_autoptr(GByteArray) copy = wp_filter_steal_copy(filter);
    g_autoptr(GByteArray) start = bytes_of(text->data, MIN(text->len, copy_bytes));
    return (!is_gzip || gunzip(out, decoded) == 1) && are_equal(copy, start) &&
           are_equal(decoded, g_byte_array_append(text, (const guint8 *)PANEL, strlen(PANEL)));
}

static gboolean glance_keeps_only_an_early_noindex(GRand *rand) {
    gboolean is_gzip = g_rand_boolean(rand);
    gboolean has_noindex = g_rand_boolean(rand);
    int gap = PICK(rand, 0, 3000, WP_GLANCE_BYTES - 20, WP_GLANCE_BYTES, 100000);
    g_autofree char *html = g_strdup_printf("<html>%*s<%s name=robots content=NoIndex>%*s", gap, "",
                                            has_noindex ? "META" : "p", PICK(rand, 10, 100000), "");
    g_autoptr(GByteArray) text = bytes_of(html, strlen(html));
    g_autoptr(GByteArray) body = is_gzip ? random_gzip(rand, text, 1) : bytes_of(text->data, text->len);
    g_autoptr(WpFilter) filter = wp_filter_new(&(WpFilterPlan){
        .is_gzip = is_gzip, .panel = g_string_new(PANEL), .copy_bytes = 1000000, .glances = TRUE});
    g_autoptr(GByteArray) out = filter_in_pieces(rand, filter, body, TRUE);
    g_autoptr(GByteArray) decoded = is_gzip ? g_byte_array_new() : g_byte_array_ref(out);
    g_autoptr(GByteArray) copy = wp_filter_steal_copy(filter);
    return (has_noindex && gap < WP_GLANCE_BYTES ? copy && are_equal(copy, text) : !copy) &&
           (!is_gzip || gunzip(out, decoded) == 1) &&
           are_equal(decoded, g_byte_array_append(text, (const guint8 *)PANEL, strlen(PANEL)));
}

static gboolean other_body_passes_byte_for_byte(GRand *rand) {
    static const char *const starts[] = {"<html>", "<li>", "\xff\xfe<", "{\"a\":"};
    int kind = g_rand_int_range(rand, 0, G_N_ELEMENTS(starts));
    gboolean is_gzip = g_rand_boolean(rand);
    g_autoptr(GByteArray) text = random_text(rand, starts[kind]);
    g_autoptr(GByteArray) body =
        is_gzip ? random_gzip(rand, text, PICK(rand, 1, 3)) : bytes_of(text->data, text->len);
    g_autoptr(WpFilter) filter = wp_filter_new(&(WpFilterPlan){
        .is_gzip = is_gzip, .panel = kind ? g_string_new(PANEL) : NULL, .copy_bytes = PICK(rand, 0, 5000)});
    g_autoptr(GByteArray) out = filter_in_pieces(rand, filter, body, TRUE);
    return are_equal(out, body) && wp_filter_panel_length(filter) == 0;
}

static gboolean broken_transfer_gains_no_panel(GRand *rand) {
    gboolean is_gzip = g_rand_boolean(rand);
    g_autoptr(GByteArray) text = random_text(rand, "<html>");
    g_autoptr(GByteArray) body = is_gzip ? random_gzip(rand, text, 1) : bytes_of(text->data, text->len);
    g_autoptr(WpFilter) filter =
        wp_filter_new(&(WpFilterPlan){is_gzip, TRUE, g_string_new(PANEL), 0, NULL, NULL, FALSE});
    g_autoptr(GByteArray) out = filter_in_pieces(rand, filter, body, FALSE);
    g_autoptr(GByteArray) decoded = g_byte_array_new();
    return is_gzip ? !gunzip(out, decoded) && decoded->len <= text->len : are_equal(out, text);
}

static GByteArray *filter_at_once(const GByteArray *body, guint cut, WpGzipCache *memo, gboolean is_whole) {
    g_autoptr(WpFilter) filter = wp_filter_new(
        &(WpFilterPlan){.is_gzip = TRUE, .panel = g_string_new(PANEL), .cache = memo, .origin = "http://a"});
    GByteArray *out = g_byte_array_new();
    wp_filter_feed(filter, body->data, cut, out);
    wp_filter_feed(filter, body->data + cut, body->len - cut, out);
    wp_filter_finish(filter, is_whole, out);
    return out;
}

static gboolean remembered_body_comes_out_the_same(GRand *rand) {
    gboolean is_page = PICK(rand, TRUE, TRUE, FALSE);
    gboolean is_whole = PICK(rand, TRUE, TRUE, FALSE);
    int members = PICK(rand, 1, 1, 1, 2);
    g_autoptr(GByteArray) text = random_text(rand, is_page ? "<html>" : "{\"a\":");
    g_autoptr(GByteArray) body = random_gzip(rand, text, members);
    guint first_piece = body->len;
    g_autoptr(GByteArray) sequel = random_gzip(rand, text, 1);
    g_byte_array_append(body, sequel->data, PICK(rand, 0, 0, (int)sequel->len));

    WpGzipCache *memo = wp_gzip_cache_new();
    g_autoptr(GByteArray) expected = filter_at_once(body, first_piece, NULL, is_whole);
    g_autoptr(GByteArray) first = filter_at_once(body, first_piece, memo, is_whole);
    gboolean is_known = wp_gzip_cache_find(memo, "http://a", body->data, first_piece, &(WpGzipFinding){0});
    gboolean is_known_elsewhere =
        wp_gzip_cache_find(memo, "http://b", body->data, first_piece, &(WpGzipFinding){0});
    g_autoptr(GByteArray) second = filter_at_once(body, first_piece, memo, is_whole);
    wp_gzip_cache_free(memo);
    return (!is_page || is_known == (members == 1)) && !is_known_elsewhere && are_equal(first, expected) &&
           are_equal(second, expected);
}

/* Damage is put near the start, where the codes are described. */
static gboolean scanner_agrees_with_zlib(GRand *rand) {
    g_autoptr(GByteArray) text = random_text(rand, "<html><head><title>A title</title></head>");
    g_byte_array_set_size(text, MIN(text->len, 5000));
    g_autoptr(GByteArray) sound = g_byte_array_new();
    z_stream stream = {0};
    deflateInit2(&stream, g_rand_int_range(rand, 0, 10), Z_DEFLATED, -MAX_WBITS, 1, Z_DEFAULT_STRATEGY);
    deflate_into(&stream, text->data, text->len, Z_FINISH, sound);
    deflateEnd(&stream);
    gboolean agrees = TRUE;
    for (int flips = 0; flips < 20 && agrees; flips++) {
        g_autoptr(GByteArray) body = bytes_of(sound->data, sound->len);
        for (int i = 0; i < (flips + 7) / 8; i++)
            body->data[next_piece(rand, body->len) - 1] ^= (guint8)(1 << g_rand_int_range(rand, 0, 8));
        static guint8 room[1 << 23];
        stream = (z_stream){
            .next_in = body->data, .avail_in = body->len, .next_out = room, .avail_out = sizeof room};
        inflateInit2(&stream, -MAX_WBITS);
        gboolean is_sound = inflate(&stream, Z_FINISH) == Z_STREAM_END;
        WpDeflateScanner *scanner = wp_deflate_scanner_new();
        WpDeflateProgress progress = {0};
        guint done = 0;
        for (; done < body->len && progress.stop < WP_DEFLATE_STREAM_END; done += (guint)progress.taken)
            progress = wp_deflate_scan(scanner, body->data + done, next_piece(rand, body->len - done));
        agrees = is_sound == (progress.stop == WP_DEFLATE_STREAM_END) &&
                 (!is_sound || (done == stream.total_in && progress.text_length == stream.total_out));
        wp_deflate_scanner_free(scanner);
        inflateEnd(&stream);
    }
    return agrees;
}

typedef struct {
    GByteArray *bytes;
    guint used; /* bits of the last byte */
} Bits;

/* A Huffman code, which is packed from its highest bit. */
static void put_code(Bits *bits, guint code, guint length) {
    for (; length-- > 0; bits->used = (bits->used + 1) % 8) {
        if (bits->used == 0)
            g_byte_array_append(bits->bytes, &(guint8){0}, 1);
        bits->bytes->data[bits->bytes->len - 1] |= (guint8)((code >> length & 1) << bits->used);
    }
}

/* Blocks with the fixed codes, each a space and so many runs of 258 more. zlib makes none so long. */
static void append_spaces(GByteArray *gzip, guint blocks, guint runs) {
    g_byte_array_append(gzip, (const guint8 *)"\x1f\x8b\x08\0\0\0\0\0\0\x03", 10);
    Bits bits = {gzip, 0};
    guint32 trailer[2] = {0};
    g_autofree char *spaces = g_strnfill(258, ' ');
    uLong run_crc = crc32(0, (const guint8 *)spaces, 258);
    uLong shift = crc32_combine_gen(258);
    for (guint block = 1; block <= blocks; block++) {
        put_code(&bits, block == blocks ? 6 : 2, 3);
        put_code(&bits, 0x30 + ' ', 8);
        trailer[0] = (guint32)crc32(trailer[0], (const guint8 *)spaces, 1);
        for (guint run = 0; run < runs; run++) {
            put_code(&bits, 0xc5 << 5, 13);
            trailer[0] = (guint32)crc32_combine_op(trailer[0], run_crc, shift);
        }
        put_code(&bits, 0, 7);
    }
    trailer[0] = GUINT32_TO_LE(trailer[0]);
    trailer[1] = GUINT32_TO_LE(blocks * (1 + runs * 258));
    g_byte_array_append(gzip, (const guint8 *)trailer, sizeof trailer);
}

/* 0 unless every member is whole, with the right checksum. */
static guint64 inflated_length(const GByteArray *gzip) {
    z_stream stream = {.next_in = gzip->data, .avail_in = gzip->len};
    g_assert_cmpint(inflateInit2(&stream, GZIP_WINDOW), ==, Z_OK);
    guint64 length = 0;
    int result;
    do {
        static guint8 piece[1 << 18];
        stream.next_out = piece;
        stream.avail_out = sizeof piece;
        result = inflate(&stream, Z_NO_FLUSH);
        length += sizeof piece - stream.avail_out;
        if (result == Z_STREAM_END && stream.avail_in > 0)
            result = inflateReset(&stream);
    } while (result == Z_OK);
    inflateEnd(&stream);
    return result == Z_STREAM_END ? length : 0;
}

static void test_too_much_text(void) {
    static const struct { guint members, blocks; } rows[] = {{1, 50}, {1, 1}, {50, 1}, {2, 25}};
    g_autoptr(GRand) rand = g_rand_new_with_seed(0);
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        guint blocks = rows[i].members * rows[i].blocks;
        guint runs = (guint)(WP_GZIP_MOST_TEXT_BYTES * 11 / 10 / 258 / blocks);
        g_autoptr(GByteArray) body = g_byte_array_new();
        for (guint member = 0; member < rows[i].members; member++)
            append_spaces(body, rows[i].blocks, runs);
        g_autoptr(WpFilter) filter =
            wp_filter_new(&(WpFilterPlan){.is_gzip = TRUE, .panel = g_string_new(PANEL)});
        g_autoptr(GByteArray) out = filter_in_pieces(rand, filter, body, TRUE);
        g_assert_true(wp_filter_is_page(filter));
        if (i == 0)
            g_assert_true(are_equal(out, body));
        else
            g_assert_cmpuint(inflated_length(out), ==, (guint64)blocks * (1 + runs * 258));
    }
}

typedef struct {
    const char *name;
    gboolean (*holds)(GRand *rand);
} Property;

static void check_property(const void *data) {
    const Property *property = data;
    for (guint32 seed = 0; seed < ROUNDS && !g_test_failed(); seed++) {
        g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
        if (!property->holds(rand))
            g_test_fail_printf("seed: %u", seed);
    }
}

static void test_sniff(void) {
    static const struct {
        const char *start;
        WpSniff so_far, as_whole;
    } rows[] = {
        {"", WP_SNIFF_UNDECIDED, WP_SNIFF_FOREIGN},
        {"<!DOCTYPE html>", WP_SNIFF_DOCUMENT, WP_SNIFF_DOCUMENT},
        {"\xef\xbb\xbf\r\n<!-- a --> <HTML lang=en>", WP_SNIFF_DOCUMENT, WP_SNIFF_DOCUMENT},
        {"<?xml version", WP_SNIFF_DOCUMENT, WP_SNIFF_DOCUMENT},
        {"<title>", WP_SNIFF_DOCUMENT, WP_SNIFF_DOCUMENT},
        {"<head", WP_SNIFF_UNDECIDED, WP_SNIFF_FRAGMENT},
        {"<!-- <html>", WP_SNIFF_UNDECIDED, WP_SNIFF_FRAGMENT},
        {"\xef\xbb", WP_SNIFF_UNDECIDED, WP_SNIFF_FRAGMENT},
        {"<header>", WP_SNIFF_FRAGMENT, WP_SNIFF_FRAGMENT},
        {"<html-view>", WP_SNIFF_FRAGMENT, WP_SNIFF_FRAGMENT},
        {"text <html>", WP_SNIFF_FRAGMENT, WP_SNIFF_FRAGMENT},
        {"\xfe\xff", WP_SNIFF_FOREIGN, WP_SNIFF_FOREIGN},
        {"\x1f\x8b\x08", WP_SNIFF_FOREIGN, WP_SNIFF_FOREIGN},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        const guint8 *start = (const guint8 *)rows[i].start;
        gsize length = strlen(rows[i].start);
        if (wp_sniff(start, length, FALSE) != rows[i].so_far ||
            wp_sniff(start, length, TRUE) != rows[i].as_whole)
            g_test_fail_printf("row: %s", rows[i].start);
    }
    g_autofree char *spaces = g_strnfill(WP_SNIFF_BYTES, ' ');
    g_assert_cmpint(wp_sniff((const guint8 *)spaces, WP_SNIFF_BYTES, FALSE), ==, WP_SNIFF_DOCUMENT);
}

int main(int argc, char **argv) {
    static const Property properties[] = {
        {"/deflate/scanner-agrees-with-zlib", scanner_agrees_with_zlib},
        {"/gzip/any-stream-gains-the-addition", any_stream_gains_the_addition},
        {"/gzip/cut-stream-gains-nothing-and-stays-cut", cut_stream_gains_nothing_and_stays_cut},
        {"/gzip/damaged-stream-stays-damaged", damaged_stream_stays_damaged},
        {"/filter/page-gains-the-panel-and-is-copied", page_gains_the_panel_and_is_copied},
        {"/filter/glance-keeps-only-an-early-noindex", glance_keeps_only_an_early_noindex},
        {"/filter/other-body-passes-byte-for-byte", other_body_passes_byte_for_byte},
        {"/filter/broken-transfer-gains-no-panel", broken_transfer_gains_no_panel},
        {"/filter/wrong-checksum-of-any-member-stays-wrong", wrong_checksum_of_any_member_stays_wrong},
        {"/filter/remembered-body-comes-out-the-same", remembered_body_comes_out_the_same},
    };
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(properties); i++)
        g_test_add_data_func(properties[i].name, &properties[i], check_property);
    g_test_add_func("/gzip/too-much-text-passes-whole", test_too_much_text);
    g_test_add_func("/sniff/first-bytes-decide", test_sniff);
    return g_test_run();
}
