/* proxy/folder.h: a site on a private loopback port, for a proxy to stand in front of: the files of a folder,
 * or pages that are made on demand. */
#pragma once
#include "proxy/http/reply.h"

#include "templates/render.h"

typedef struct WpFolder WpFolder;

WpFolder *wp_folder_serve(const char *path, const WpWording *wording, GError **error);
/* Answers a GET or HEAD, on the folder's own thread. `path` is unescaped. */
typedef enum MHD_Result (*WpFolderAnswer)(void *data, struct MHD_Connection *connection, const char *path);
WpFolder *wp_folder_serve_answers(WpFolderAnswer answer, void *data, GError **error);
void wp_folder_stop(WpFolder *folder);

char *wp_folder_origin(const WpFolder *folder);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpFolder, wp_folder_stop)
