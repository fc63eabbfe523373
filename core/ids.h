/* core/ids.h: the store numbers sites and pages from 1; 0 means none. */
#pragma once
#include <glib.h>

typedef guint32 WpSiteId;
typedef guint32 WpPageId;
