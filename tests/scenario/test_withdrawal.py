"""A page that turns private leaves at once: whoever meets that, and whatever state the store is in."""

import pytest

from support.origin import html_page
from support.postgres import locked
from support.site import catch_up, found, public, suggested
from support.waiting import eventually

COOKIE = [("Cookie", "_ga=GA1.2.3")]
REFUSALS = {
    "sign-in": {"status": 302, "headers": [("Location", "/login?next=/a")]},
    "elsewhere": {"status": 303, "headers": [("Location", "https://sso.invalid/")]},
    "home": {"status": 307, "headers": [("Location", "/")]},
    "401": {"status": 401}, "402": {"status": 402}, "403": {"status": 403}, "451": {"status": 451},
}
NOINDEX = {"body": html_page("A", head="<meta name=robots content=noindex>")}


class Reader:
    """Uses a site of three pages through a proxy that has read it."""

    def __init__(self, wornpath, origin, mode):
        origin.page("/", "Home", links=["/a", "/b"])
        origin.page("/a", "A", "quince")
        origin.page("/b", "B", "quince")
        self.proxy = wornpath.forward({"crawl.rate": 1000}) if mode == "forward" else wornpath.reverse(origin)
        self.site = origin.url if mode == "forward" else self.proxy.url
        self._base = origin.url if mode == "forward" else ""
        for path in "/", "/a", "/b":
            self.open(path, COOKIE)
        eventually(lambda: self.sees() == {"/a", "/b"})
        catch_up(self.proxy)

    def open(self, path, headers=()):
        return self.proxy.navigate(self._base + path, headers=headers)

    def sees(self):
        inline = {link.removeprefix(self.site) for link in self.open("/", COOKIE).panel}
        return inline & {"/a", "/b"} | set(suggested(self.proxy, "/", site=self._base or "/"))

    def finds(self):
        return set(found(self.proxy, "quince", site=self._base or "/"))


@pytest.mark.parametrize("mode", ["reverse", "forward"])
@pytest.mark.parametrize("refusal", REFUSALS)
def test_a_refusal_of_a_reader_with_a_cookie_has_the_page_rechecked(wornpath, origin, mode, refusal):
    reader = Reader(wornpath, origin, mode)
    origin.serve("/a", **REFUSALS[refusal])
    reader.open("/a", COOKIE)
    eventually(lambda: reader.sees() == reader.finds() == {"/b"})


@pytest.mark.parametrize("mode", ["reverse", "forward"])
def test_a_page_that_only_the_signed_in_are_sent_away_from_stays(wornpath, origin, mode):
    def answer(request, handler):
        if "Cookie" in request.headers:
            handler.respond(status=302, headers=[("Location", "/b")])
        else:
            handler.respond(html_page("Read again", "quince"))

    reader = Reader(wornpath, origin, mode)
    origin.handle("/a", answer)
    reader.open("/a", COOKIE)
    eventually(lambda: wornpath.pages()["/a"]["title"] == "Read again")
    assert "/a" in public(wornpath)


@pytest.mark.both_stores
@pytest.mark.parametrize("mode", ["reverse", "forward"])
@pytest.mark.parametrize("answer, headers", [
    (REFUSALS["403"], ()), (NOINDEX, ()), (REFUSALS["sign-in"], COOKIE),
], ids=["refused", "noindex", "cookie"])
def test_a_page_leaves_while_the_store_is_locked_and_stays_away(wornpath, origin, mode, answer, headers):
    reader = Reader(wornpath, origin, mode)
    with locked(wornpath.db):
        origin.serve("/a", **answer)
        reader.open("/a", headers)
        eventually(lambda: reader.sees() == reader.finds() == {"/b"})
        assert "/a" in public(wornpath), "the store itself has not heard"
    eventually(lambda: "/a" not in public(wornpath))
    catch_up(reader.proxy)
    assert reader.sees() == {"/b"}

    origin.page("/a", "Back", "quince")
    eventually(lambda: reader.open("/a") and reader.sees() == {"/a", "/b"})


def test_a_forward_proxy_that_has_just_started_hides_a_page_while_the_store_is_locked(wornpath, origin):
    reader = Reader(wornpath, origin, "forward")
    reader.proxy.stop()
    reader.proxy = wornpath.forward()
    eventually(lambda: reader.finds() == {"/a", "/b"})
    with locked(wornpath.db):
        origin.serve("/a", **REFUSALS["sign-in"])
        reader.open("/a", COOKIE)
        eventually(lambda: reader.finds() == {"/b"})
    eventually(lambda: "/a" not in public(wornpath))


@pytest.mark.postgresql
def test_a_page_leaves_while_the_database_is_down(wornpath, origin, postgres):
    reader = Reader(wornpath, origin, "reverse")
    postgres.stop()
    try:
        for path, headers, left in ("/a", (), {"/b"}), ("/b", COOKIE, set()):
            origin.serve(path, status=403)
            reader.open(path, headers)
            eventually(lambda: reader.sees() == left)
    finally:
        postgres.start()
    eventually(lambda: public(wornpath) == {"/"})
