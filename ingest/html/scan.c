#include "ingest/html/scan.h"

#include <libxml/HTMLparser.h>
#include <libxml/parser.h>
#include <string.h>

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

void wp_html_scan_init(void) {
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

void wp_html_smooth(GString *html) {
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

static void on_open(void *parser, const xmlChar *tag, const xmlChar **attributes) {
    Scan *scan = scan_of(parser);
    scan->handlers->open(scan->data, (const char *)tag, (const char *const *)attributes);
}

static void on_close(void *parser, const xmlChar *tag) {
    Scan *scan = scan_of(parser);
    if (scan->handlers->close)
        scan->handlers->close(scan->data, (const char *)tag);
}

static void on_text(void *parser, const xmlChar *text, int length) {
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
    *scan.parser->sax = (htmlSAXHandler){.startElement = on_open,
                                         .endElement = on_close,
                                         .characters = on_text,
                                         .ignorableWhitespace = on_text,
                                         .cdataBlock = on_text};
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
