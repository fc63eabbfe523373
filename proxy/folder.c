#include "proxy/folder.h"

#include <curl/curl.h>
#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"
#include "proxy/http/listener.h"
#include "proxy/http/reply.h"

struct WpFolder {
    char *root;
    WpTemplates *templates;
    WpFolderAnswer answer;
    void *data;
    WpListener listener;
    struct MHD_Daemon *daemon;
};

static char *http_date(time_t time) {
    char text[40];
    struct tm parts;
    return g_strndup(text, strftime(text, sizeof text, "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&time, &parts)));
}

static char *media_type_of(const char *file) {
    if (g_str_has_suffix(file, ".html") || g_str_has_suffix(file, ".htm")) /* the guess may say XHTML */
        return g_strdup("text/html");
    g_autofree char *guess = g_content_type_guess(file, NULL, 0, NULL);
    return g_content_type_get_mime_type(guess);
}

static enum MHD_Result send_file(struct MHD_Connection *connection, const char *file) {
    struct stat status;
    int fd = stat(file, &status) == 0 && S_ISREG(status.st_mode) ? open(file, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return wp_reply_send(connection, 404, wp_reply_line("There is no such file in this folder."));
    WpReply *response = MHD_create_response_from_fd64((guint64)status.st_size, fd);
    g_autofree char *type = media_type_of(file);
    g_autofree char *modified = http_date(status.st_mtime);
    wp_reply_add_header(response, "Content-Type", type);
    wp_reply_add_header(response, "Last-Modified", modified);
    const char *held = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "If-Modified-Since");
    return wp_reply_send(connection, held && curl_getdate(held, NULL) == status.st_mtime ? 304 : 200,
                         response);
}

static int by_title(const void *left, const void *right) {
    return strcmp(((const WpLinkView *)left)->title, ((const WpLinkView *)right)->title);
}

static enum MHD_Result send_listing(const WpFolder *folder, struct MHD_Connection *connection,
                                    const char *path, const char *place) {
    g_autoptr(GDir) directory = g_dir_open(place, 0, NULL);
    g_autoptr(GStringChunk) text = g_string_chunk_new(1024);
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(WpLinkView));
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        if (*name == '.')
            continue;
        g_autofree char *file = g_build_filename(place, name, NULL);
        g_autofree char *title = g_strconcat(name, g_file_test(file, G_FILE_TEST_IS_DIR) ? "/" : "", NULL);
        g_autofree char *url = g_uri_escape_string(title, "/", FALSE);
        WpLinkView entry = {g_string_chunk_insert(text, url), g_string_chunk_insert(text, title), ""};
        g_array_append_val(entries, entry);
    }
    g_array_sort(entries, by_title);
    GString *page = g_string_new("");
    wp_render_listing(folder->templates, page, path, (const WpLinkView *)(void *)entries->data, entries->len);
    return wp_reply_send(connection, 200, wp_reply_new("text/html; charset=utf-8", "no-cache", page));
}

static enum MHD_Result send_to_slash(struct MHD_Connection *connection, const char *path) {
    g_autofree char *name = g_uri_escape_string(strrchr(path, '/') + 1, NULL, FALSE);
    g_autofree char *location = g_strconcat(name, "/", NULL);
    WpReply *response = wp_reply_line("This is a folder.");
    wp_reply_add_header(response, "Location", location);
    return wp_reply_send(connection, 301, response);
}

static enum MHD_Result send_from_disk(void *data, struct MHD_Connection *connection, const char *path) {
    const WpFolder *folder = data;
    /* This keeps out ".." and hidden files such as .git. Symbolic links are followed: manuals need them. */
    if (*path != '/' || strstr(path, "/."))
        return wp_reply_send(connection, 404, wp_reply_line("Hidden files are not served."));
    g_autofree char *place = g_build_filename(folder->root, path, NULL);
    if (!g_file_test(place, G_FILE_TEST_IS_DIR))
        return send_file(connection, place);
    if (!g_str_has_suffix(path, "/"))
        return send_to_slash(connection, path);
    static const char *const indexes[] = {"index.html", "index.htm"};
    for (gsize i = 0; i < G_N_ELEMENTS(indexes); i++) {
        g_autofree char *index = g_build_filename(place, indexes[i], NULL);
        if (g_file_test(index, G_FILE_TEST_IS_REGULAR))
            return send_file(connection, index);
    }
    return send_listing(folder, connection, path, place);
}

static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path,
                                  const char *method, G_GNUC_UNUSED const char *version,
                                  G_GNUC_UNUSED const char *body, G_GNUC_UNUSED size_t *body_length,
                                  void **context) {
    const WpFolder *folder = data;
    if (!g_str_equal(method, "GET") && !g_str_equal(method, "HEAD"))
        return wp_reply_send(connection, 501, wp_reply_line("A folder can only be read."));
    if (!*context || *body_length > 0) { /* a reply in the first call would close the connection */
        *context = data;
        *body_length = 0;
        return MHD_YES;
    }
    return folder->answer(folder->data, connection, path);
}

static gboolean start(WpFolder *folder, GError **error) {
    if (!wp_listener_open(&folder->listener, "127.0.0.1:0", "--listen", error))
        return FALSE;
    folder->daemon = MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, on_request,
                                      folder, MHD_OPTION_LISTEN_SOCKET, folder->listener.fd, MHD_OPTION_END);
    return folder->daemon ||
           wp_fail(error, "cannot serve the pages: %s; raise the limit on open files", g_strerror(errno));
}

WpFolder *wp_folder_serve(const char *path, const WpWording *wording, GError **error) {
    g_autoptr(WpFolder) folder = g_new0(WpFolder, 1);
    folder->root = g_canonicalize_filename(path, NULL);
    folder->templates = wp_templates_new(wording);
    folder->answer = send_from_disk;
    folder->data = folder;
    return start(folder, error) ? g_steal_pointer(&folder) : NULL;
}

WpFolder *wp_folder_serve_answers(WpFolderAnswer answer, void *data, GError **error) {
    g_autoptr(WpFolder) folder = g_new0(WpFolder, 1);
    folder->answer = answer;
    folder->data = data;
    return start(folder, error) ? g_steal_pointer(&folder) : NULL;
}

void wp_folder_stop(WpFolder *folder) {
    g_clear_pointer(&folder->daemon, MHD_stop_daemon);
    g_clear_pointer(&folder->templates, wp_templates_free);
    g_free(folder->root);
    g_free(folder);
}

char *wp_folder_origin(const WpFolder *folder) {
    return wp_listener_origin(&folder->listener, "http");
}
