/* proxy/folder.h: a folder as a static site on a private loopback port, for `try` to stand in front of. */
#pragma once
#include "templates/render.h"

typedef struct WpFolder WpFolder;

WpFolder *wp_folder_serve(const char *path, const WpWording *wording, GError **error);
void wp_folder_stop(WpFolder *folder);

char *wp_folder_origin(const WpFolder *folder);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpFolder, wp_folder_stop)
