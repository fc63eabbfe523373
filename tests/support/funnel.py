"""A small site whose simulated readers take a long way to /thanks."""

from support.site import build, catch_up, serve_crawled

SITE = {
    "/": ["/shop", "/blog", "/help"], "/shop": ["/item"], "/item": ["/cart"], "/cart": ["/thanks"],
    "/thanks": [], "/blog": ["/post"], "/post": [], "/help": ["/faq"], "/faq": ["/form"], "/form": [],
}
VISITS = {
    ("/", "/shop", "/item", "/cart", "/thanks"): 12,
    ("/", "/blog", "/post"): 30,
    ("/help", "/faq"): 6,
    ("/secret", "/shop", "/item", "/cart", "/thanks"): 4,
}


def serve_funnel(wornpath, origin):
    """A reverse proxy that has crawled the site and holds the visits. /secret is unlisted."""
    build(origin, SITE)
    proxy = serve_crawled(wornpath, origin, SITE)
    rows = ["visitor,time,url"]
    for visitor, pages in enumerate(pages for pages, times in VISITS.items() for _ in range(times)):
        rows += [f"{visitor},{1_700_000_000 + 600 * visitor + 40 * step},{proxy.url}{page}"
                 for step, page in enumerate(pages)]
    wornpath.run("import", "-", stdin="\n".join(rows) + "\n")
    catch_up(proxy)
    return proxy


def reset(proxy):
    for rule in proxy.api("controls")["rules"]:
        proxy.api("controls/remove", body={"id": rule["id"]})
    proxy.as_admin("/api/comparison/stop", {})
