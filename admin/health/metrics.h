/* admin/health/metrics.h: a server's vitals in Prometheus's text format. */
#pragma once
#include "proxy/proxy.h"

#define WP_METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

GString *wp_metrics_text(const WpProxy *proxy);
