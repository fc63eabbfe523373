/* admin/graphml.h: the map as GraphML. docs/map.md lists the attributes. */
#pragma once
#include <stdio.h>

#include "admin/api/call.h"

/* Writes the pages of the call's site and their links as it goes, and leaves the file open. */
gboolean wp_write_graphml(FILE *file, const WpApiCall *call, GError **error);
