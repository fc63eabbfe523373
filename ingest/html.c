#include "ingest/html.h"

#include <errno.h>
#include <libxml/HTMLparser.h>
#include <libxml/parser.h>
#include <string.h>
#include <uchardet.h>

/* libxml2 compares each end tag with every open element, each attribute with the tag's others, and
 * each name with a share of all names seen. So a byte costs about as many steps as there are of
 * those, and a page may spend this many. */
#define STEPS_A_BYTE 64
#define STEPS_A_PAGE (256 * 1024 * 1024)
#define NAMES_A_STEP 256

#define LONGEST_TITLE 1024

typedef struct {
    htmlParserCtxtPtr parser;
    const char *unread;
    gsize unread_length;
    gint64 steps_left;
    const WpHtmlHandlers *handlers;
    void *data;
} Scan;

void wp_html_init(void) {
    xmlInitParser();
}

/* A title holds text only, so "Vec<T>" there is no tag. */
static void escape_title(GString *html) {
    const char *tag = strcasestr(html->str, "<title");
    const char *start = tag ? strchr(tag, '>') : NULL;
    const char *end = start ? strcasestr(start, "</title") : NULL;
    if (!end || end - start > LONGEST_TITLE)
        return;
    g_autoptr(GString) title = g_string_new_len(start, end - start);
    if (strcasestr(title->str, "<title") || strcasestr(title->str, "</script") || strstr(title->str, "-->"))
        return; /* what we found was only a mention of the tag */
    gssize offset = start - html->str, length = end - start;
    if (g_string_replace(title, "<", "&lt;", 0) > 0)
        g_string_insert(g_string_erase(html, offset, length), offset, title->str);
}

/* Rewrites what libxml2, a parser of HTML 4, would read otherwise than browsers do. */
static void smooth(GString *html) {
    /* Browsers skip "<![if ...]>" up to its ">", as libxml2 does a processing instruction. */
    for (char *at = html->str; (at = memmem(at, (gsize)(html->str + html->len - at), "<![", 3)); at += 3) {
        at[1] = '?';
        at[2] = 'x';
    }
    escape_title(html);
}

/* The parser pulls a few kilobytes at a time, which is our only say in the middle of a tag. */
static int feed(void *context, char *buffer, int room) {
    Scan *scan = context;
    gsize length = MIN((gsize)room, scan->unread_length);
    gint64 steps =
        scan->parser->nameNr + scan->parser->maxatts / 2 + xmlDictSize(scan->parser->dict) / NAMES_A_STEP;
    scan->steps_left -= steps * (gint64)length;
    if (scan->steps_left < 0)
        return 0;
    memcpy(buffer, scan->unread, length);
    scan->unread += length;
    scan->unread_length -= length;
    return (int)length;
}

static Scan *scan_of(void *parser) {
    return ((htmlParserCtxtPtr)parser)->_private;
}

static void pass_open(void *parser, const xmlChar *tag, const xmlChar **attributes) {
    Scan *scan = scan_of(parser);
    scan->handlers->open(scan->data, (const char *)tag, (const char *const *)attributes);
}

static void pass_close(void *parser, const xmlChar *tag) {
    Scan *scan = scan_of(parser);
    if (scan->handlers->close)
        scan->handlers->close(scan->data, (const char *)tag);
}

static void pass_text(void *parser, const xmlChar *text, int length) {
    Scan *scan = scan_of(parser);
    if (scan->handlers->text)
        scan->handlers->text(scan->data, (const char *)text, (gsize)length);
}

/* No tree is built: libxml2's stops at a depth of 256, which unclosed <font> tags soon reach. */
void wp_html_scan(const char *html, gsize length, const WpHtmlHandlers *handlers, void *data) {
    Scan scan = {.parser = htmlNewParserCtxt(),
                 .unread = html,
                 .unread_length = length,
                 .steps_left = STEPS_A_PAGE + STEPS_A_BYTE * (gint64)length,
                 .handlers = handlers,
                 .data = data};
    if (!scan.parser)
        g_error("out of memory");
    scan.parser->_private = &scan;
    *scan.parser->sax = (htmlSAXHandler){.startElement = pass_open,
                                         .endElement = pass_close,
                                         .characters = pass_text,
                                         .ignorableWhitespace = pass_text,
                                         .cdataBlock = pass_text};
    /* Without RECOVER, any "</x" inside a script would end it. */
    int options = HTML_PARSE_RECOVER | HTML_PARSE_NONET | HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING |
                  HTML_PARSE_IGNORE_ENC;
    xmlFreeDoc(htmlCtxtReadIO(scan.parser, feed, NULL, &scan, NULL, "UTF-8", options));
    htmlFreeParserCtxt(scan.parser);
    xmlResetLastError(); /* it is kept for each thread */
}

const char *wp_html_attribute(const char *const *attributes, const char *name) {
    for (; attributes && attributes[0]; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return attributes[1] ? attributes[1] : "";
    return NULL;
}

gboolean wp_html_has_word(const char *list, const char *word) {
    static const char separators[] = " \t\r\n,";
    gsize word_length = strlen(word);
    while (list && *list) {
        gsize length = strcspn(list, separators);
        if (length == word_length && g_ascii_strncasecmp(list, word, length) == 0)
            return TRUE;
        list += length + strspn(list + length, separators);
    }
    return FALSE;
}

/* Encodings */

#define META_SEARCH_BYTES 8192
#define GUESS_BYTES (64 * 1024)
#define LEGACY_DEFAULT "WINDOWS-1252"
#define NO_CONVERTER ((GIConv)-1)

/* Where the Encoding Standard gives a label another meaning than iconv does. */
static const char *iconv_name(const char *label) {
    static const struct {
        const char *name, *labels;
    } meanings[] = {
        {"UTF-8", "utf-8 utf8 unicode-1-1-utf-8"},
        {"UTF-16LE", "utf-16 utf-16le unicode ucs-2"},
        {LEGACY_DEFAULT, "iso-8859-1 iso8859-1 iso_8859-1 iso88591 latin1 l1 ascii us-ascii x-user-defined"},
        {"WINDOWS-1251", "x-cp1251"},
        {"WINDOWS-1254", "iso-8859-9 latin5"},
        {"ISO-8859-8", "iso-8859-8-i"},
        {"CP874", "tis-620 iso-8859-11 windows-874"},
        {"CP932", "shift_jis shift-jis sjis x-sjis ms_kanji ms932 windows-31j"},
        {"EUC-JP-MS", "euc-jp x-euc-jp"},
        {"GB18030", "gb2312 gb_2312-80 gbk x-gbk chinese"},
        {"BIG5-HKSCS", "big5 x-x-big5"},
        {"CP949", "euc-kr ks_c_5601-1987 windows-949 korean"},
        {"MAC-CYRILLIC", "x-mac-cyrillic"},
        {NULL, "utf-7 utf7 utf-32 utf32"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(meanings); i++)
        if (wp_html_has_word(meanings[i].labels, label))
            return meanings[i].name;
    return label;
}

/* The encoding that `label` begins with, or NULL if there is none that we can read. */
static char *encoding_from_label(const char *label) {
    label += strspn(label, " \t\"'");
    g_autofree char *word = g_strndup(label, strspn(label, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.:"));
    const char *name = *word ? iconv_name(word) : NULL;
    GIConv converter = name ? g_iconv_open("UTF-8", name) : NO_CONVERTER;
    if (converter == NO_CONVERTER)
        return NULL;
    g_iconv_close(converter);
    return g_ascii_strup(name, -1);
}

static char *encoding_from_content_type(const char *content_type) {
    const char *at = content_type ? strcasestr(content_type, "charset") : NULL;
    if (!at)
        return NULL;
    at += strlen("charset");
    at += strspn(at, " \t");
    return *at == '=' ? encoding_from_label(at + 1) : NULL;
}

static void note_meta(void *data, const char *tag, const char *const *attributes) {
    char **encoding = data;
    if (*encoding || !g_str_equal(tag, "meta"))
        return;
    const char *label = wp_html_attribute(attributes, "charset");
    if (label)
        *encoding = encoding_from_label(label);
    else if (wp_html_has_word(wp_html_attribute(attributes, "http-equiv"), "content-type"))
        *encoding = encoding_from_content_type(wp_html_attribute(attributes, "content"));
}

static char *encoding_from_meta(const guint8 *body, gsize length) {
    char ascii[META_SEARCH_BYTES];
    length = MIN(length, sizeof ascii);
    for (gsize i = 0; i < length; i++)
        ascii[i] = g_ascii_isprint(body[i]) ? (char)body[i] : ' ';
    g_autofree char *encoding = NULL;
    wp_html_scan(ascii, length, &(WpHtmlHandlers){.open = note_meta}, &encoding);
    /* A tag that could be read as ASCII is not in UTF-16, whatever it says. */
    return encoding && g_str_has_prefix(encoding, "UTF-16") ? g_strdup("UTF-8") : g_steal_pointer(&encoding);
}

/* Legacy text forms a UTF-8 sequence now and then, but far more often fails to. */
static gboolean is_mostly_utf8(const char *text, gsize length) {
    gsize good = 0, bad = 0;
    for (const char *end = text + length, *stop; text < end; text = stop + 1) {
        gboolean valid = g_utf8_validate_len(text, (gsize)(end - text), &stop);
        for (; text < stop; text++)
            good += (guchar)*text >= 0xC0;
        if (valid)
            break;
        bad += *stop != '\0';
    }
    return good >= 2 * bad;
}

/* Statistics tell Cyrillic from Japanese, but a few accents among Latin letters only mislead them. */
static gboolean has_non_latin_words(const guint8 *body, gsize length) {
    gsize high = 0, after_high = 0;
    for (gsize i = 1; i < length; i++) {
        high += body[i] >= 0x80;
        after_high += body[i] >= 0x80 && body[i - 1] >= 0x80;
    }
    return after_high >= 4 && after_high * 3 >= high;
}

static char *encoding_from_bytes(const guint8 *body, gsize length) {
    if (is_mostly_utf8((const char *)body, length))
        return g_strdup("UTF-8");
    char *encoding = NULL;
    if (has_non_latin_words(body, length)) {
        gsize start = 0;
        while (body[start] < 0x80)
            start++;
        uchardet_t detector = uchardet_new();
        uchardet_handle_data(detector, (const char *)body + start, MIN(length - start, GUESS_BYTES));
        uchardet_data_end(detector);
        encoding = encoding_from_label(uchardet_get_charset(detector));
        uchardet_delete(detector);
    }
    return encoding ? encoding : g_strdup(LEGACY_DEFAULT);
}

static char *take_byte_order_mark(const guint8 **body, gsize *length) {
    static const struct {
        const char *mark, *encoding;
    } marks[] = {{"\xEF\xBB\xBF", "UTF-8"}, {"\xFF\xFE", "UTF-16LE"}, {"\xFE\xFF", "UTF-16BE"}};
    for (gsize i = 0; i < G_N_ELEMENTS(marks); i++) {
        gsize size = strlen(marks[i].mark);
        if (*length >= size && memcmp(*body, marks[i].mark, size) == 0) {
            *body += size;
            *length -= size;
            return g_strdup(marks[i].encoding);
        }
    }
    return NULL;
}

/* g_convert gives up at the first bad byte. */
static GString *convert(const guint8 *body, gsize length, const char *encoding) {
    GIConv converter = g_str_equal(encoding, "UTF-8") ? NO_CONVERTER : g_iconv_open("UTF-8", encoding);
    if (converter == NO_CONVERTER)
        return g_string_new_len((const char *)body, (gssize)length);
    GString *text = g_string_sized_new(length);
    gsize unit = g_str_has_prefix(encoding, "UTF-16") ? 2 : 1;
    char *unread = (char *)body;
    while (length > 0) {
        char piece[4096], *out = piece;
        gsize room = sizeof piece;
        gboolean bad = g_iconv(converter, &unread, &length, &out, &room) == (gsize)-1 && errno != E2BIG;
        g_string_append_len(text, piece, out - piece);
        if (bad) {
            g_string_append(text, "\uFFFD");
            unread += MIN(unit, length);
            length -= MIN(unit, length);
        }
    }
    g_iconv_close(converter);
    return text;
}

GString *wp_html_decode(const guint8 *body, gsize length, const char *content_type) {
    if (length == 0)
        return g_string_new("");
    g_autofree char *encoding = take_byte_order_mark(&body, &length);
    if (!encoding)
        encoding = encoding_from_content_type(content_type);
    if (!encoding)
        encoding = encoding_from_meta(body, length);
    if (!encoding)
        encoding = encoding_from_bytes(body, length);

    GString *text = convert(body, length, encoding);
    for (gsize i = 0; i < text->len; i++)
        if ((guchar)text->str[i] < ' ' && !strchr("\t\r\n", text->str[i] ? text->str[i] : ' '))
            text->str[i] = ' ';
    if (!g_utf8_validate_len(text->str, text->len, NULL)) {
        g_autofree char *valid = g_utf8_make_valid(text->str, (gssize)text->len);
        g_string_assign(text, valid);
    }
    smooth(text);
    return text;
}
