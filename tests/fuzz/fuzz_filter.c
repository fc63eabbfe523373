/* The filter and the gzip append, with zlib as the judge: a body passes byte for byte, or else reads as it
 * did plus the panel; and a damaged one never becomes sound.
 * The input is a byte of choices, a byte for the size of the pieces, and the body. */
#define ZLIB_CONST
#include <zlib.h>

#include "proxy/relay/filter.h"
#include "tests/fuzz/fuzz.h"

#define PANEL "<div id=\"wornpath\"></div>"
#define COPY_BYTES 300
#define GZIP_WINDOW (MAX_WBITS + 16)
#define BETWEEN_BLOCKS 128
#define GZIP_HEADER "\x1f\x8b\x08\0\0\0\0\0\0\x03"

enum {
    IS_GZIP = 1,
    IS_BARE_DEFLATE = 2,
    TAKES_FRAGMENTS = 4
};

static gboolean begins_with_header(const guint8 *bytes, guint length) {
    guint8 no_text;
    z_stream stream = {.next_in = bytes, .avail_in = length, .next_out = &no_text};
    g_assert_cmpint(inflateInit2(&stream, GZIP_WINDOW), ==, Z_OK);
    gboolean is_whole = inflate(&stream, Z_BLOCK) == Z_OK && stream.data_type & BETWEEN_BLOCKS;
    inflateEnd(&stream);
    return is_whole;
}

/* Reads all members; what follows them and does not begin as one is padding. */
static gboolean decode(const guint8 *bytes, guint length, int window, GByteArray *text, guint *unread) {
    z_stream stream = {.next_in = bytes, .avail_in = length};
    g_assert_cmpint(inflateInit2(&stream, window), ==, Z_OK);
    int result;
    do {
        guint8 piece[4096];
        stream.next_out = piece;
        stream.avail_out = sizeof piece;
        result = inflate(&stream, Z_NO_FLUSH);
        g_byte_array_append(text, piece, sizeof piece - stream.avail_out);
        if (result == Z_STREAM_END && window > 0 && begins_with_header(stream.next_in, stream.avail_in))
            result = inflateReset(&stream);
    } while (result == Z_OK);
    *unread = stream.avail_in;
    inflateEnd(&stream);
    return result == Z_STREAM_END;
}

/* No fuzzer guesses a checksum, so bare deflate data is given its true one. */
static void wrap_in_gzip(GByteArray *body) {
    g_autoptr(GByteArray) text = g_byte_array_sized_new(1);
    guint unread = 0;
    decode(body->data, body->len, -MAX_WBITS, text, &unread);
    guint32 trailer[] = {GUINT32_TO_LE((guint32)crc32(0, text->data, text->len)), GUINT32_TO_LE(text->len)};
    g_byte_array_set_size(body, body->len - unread);
    g_byte_array_prepend(body, (const guint8 *)GZIP_HEADER, sizeof GZIP_HEADER - 1);
    g_byte_array_append(body, (const guint8 *)trailer, sizeof trailer);
}

static gboolean read_text(const GByteArray *body, gboolean is_gzip, GByteArray *text) {
    guint unread = 0;
    if (is_gzip)
        return decode(body->data, body->len, GZIP_WINDOW, text, &unread);
    g_byte_array_append(text, body->data, body->len);
    return TRUE;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2)
        return 0;
    gboolean is_gzip = (data[0] & (IS_GZIP | IS_BARE_DEFLATE)) != 0;
    guint step = 1 + (guint)data[1] * data[1];
    g_autoptr(GByteArray) body = g_byte_array_append(g_byte_array_sized_new(1), data + 2, (guint)size - 2);
    if (data[0] & IS_BARE_DEFLATE)
        wrap_in_gzip(body);

    g_autoptr(WpFilter) filter = wp_filter_new(&(WpFilterPlan){
        is_gzip, data[0] & TAKES_FRAGMENTS, g_string_new(PANEL), COPY_BYTES, NULL, NULL, FALSE});
    g_autoptr(GByteArray) out = g_byte_array_new();
    for (guint done = 0; done < body->len; done += step) {
        g_autoptr(GByteArray) written = g_byte_array_new();
        wp_filter_feed(filter, body->data + done, MIN(step, body->len - done), written);
        g_byte_array_append(out, written->data, written->len);
    }
    wp_filter_finish(filter, TRUE, out);
    g_assert_cmpint(wp_filter_sniff(filter), !=, WP_SNIFF_UNDECIDED);
    if (!wp_filter_is_page(filter)) {
        g_assert_cmpmem(out->data, out->len, body->data, body->len);
        return 0;
    }

    g_autoptr(GByteArray) before = g_byte_array_new();
    g_autoptr(GByteArray) after = g_byte_array_new();
    gboolean is_sound = read_text(body, is_gzip, before);
    g_assert_cmpint(read_text(out, is_gzip, after), ==, is_sound);
    if (!is_sound)
        return 0;
    g_autoptr(GByteArray) copy = wp_filter_steal_copy(filter);
    g_assert_cmpmem(copy->data, copy->len, before->data, MIN(before->len, COPY_BYTES));
    g_byte_array_append(before, (const guint8 *)PANEL, strlen(PANEL));
    g_assert_cmpmem(after->data, after->len, before->data, before->len);
    return 0;
}
