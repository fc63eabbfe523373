"""Sites behind a sign-in, access rules in a front proxy, and scopes."""

import base64

import pytest

from support.nginx import running_nginx
from support.origin import html_page
from support.postgres import stored_bytes
from support.site import build, catch_up, found, paths, public, serve_crawled, suggested
from support.waiting import eventually
from support.wire import answer_raw

MEMBERS = {
    "members.prefixes": "/team/",
    "members.credential": "Cookie: session=crawler; theme=plain",
    "members.check": "/whoami",
}
TEAM = {
    "/team/": ["/team/plan", "/team/list?page=2", "/team/plan?do=archive", "/unlisted"],
    "/team/plan": ["/team/"],
    "/team/list": [],
}
SIGNED_IN = {"Cookie": "session=reader"}


def visible_to_members(wornpath):
    pages = wornpath.pages("--set", "members.prefixes=/team/")
    return {path for path, row in pages.items() if row["visibility"] == "members"}


@pytest.fixture
def sessions(origin):
    """Makes `origin` a site with a closed part, and gives the sessions that it accepts."""
    accepted = {"session=crawler; theme=plain", "session=reader"}

    def guarded(request, handler):
        page = html_page(f"Closed {request.target}", "roadmap", TEAM.get(request.path, []))
        handler.respond(page, status=200 if request.headers["Cookie"] in accepted else 403)

    build(
        origin, {"/": ["/open"], "/open": [], "/unlisted": []}, {"/open": "roadmap", "/unlisted": "roadmap"}
    )
    for path in [*TEAM, "/whoami"]:
        origin.handle(path, guarded)
    return accepted


def serve_members(wornpath, origin, settings=None):
    proxy = serve_crawled(wornpath, origin, ["/open"], MEMBERS | (settings or {}))
    eventually(lambda: "/team/plan" in visible_to_members(wornpath))
    catch_up(proxy)
    return proxy


@pytest.mark.parametrize("via", ["site", "origin"])
def test_members_pages_show_only_to_readers_whom_the_site_accepts(wornpath, origin, sessions, via):
    proxy = serve_members(wornpath, origin, {"crawl.via": via})
    assert sorted(found(proxy, "roadmap", headers=SIGNED_IN)) == ["/open", "/team/", "/team/plan"]
    assert suggested(proxy, "/team/", headers=SIGNED_IN) == ["/team/plan"]
    assert proxy.navigate("/team/", headers=SIGNED_IN).panel == []
    sessions.remove("session=reader")
    for stranger in [{}, {"Cookie": "session=guess"}, SIGNED_IN]:
        assert found(proxy, "roadmap", headers=stranger) == ["/open"]
        assert suggested(proxy, "/team/", headers=stranger) == []
    assert "/whoami" not in wornpath.pages()


def test_a_credential_that_has_expired_is_reported(wornpath, origin, sessions):
    sessions.clear()
    proxy = wornpath.reverse(origin, MEMBERS)
    eventually(lambda: "renew members.credential" in proxy.log())


def test_a_check_that_passes_strangers_makes_nobody_a_member(wornpath, origin, sessions):
    proxy = serve_members(wornpath, origin, {"members.check": "/open"})
    assert found(proxy, "roadmap", headers=SIGNED_IN) == ["/open"]
    assert "members.check" in proxy.log()


def check_members(wornpath, origin, site, settings):
    keys = [part for key, value in (MEMBERS | settings).items() for part in ["--set", f"{key}={value}"]]
    return wornpath.run("check", "--origin", origin.url, "--site", site, *keys, check=False)


def members_advice(proxy):
    return [each["advice"] for each in proxy.api("health")["problems"] if each["kind"] == "members_check"]


@pytest.mark.parametrize("settings, words", [
    ({"members.check": "/open"}, "/open answers a stranger with status 200"),
    ({"members.check": "/open", "crawl.via": "origin"}, "/open answers a stranger with status 200"),
    ({"members.check": "/failing"}, "/failing answers a stranger with status 500"),
    ({"members.check": "/silent", "crawl.via": "origin"}, "/silent gives a stranger no answer"),
    ({"members.check": "/missing"}, "status 404; name a path that exists"),
    ({"members.check": "/missing", "members.credential": "X-Key: k"}, "status 404; name a path that exists"),
    ({"members.check": "/moved"}, "account with status 302; renew members.credential, or name a path"),
    ({"members.credential": "Cookie: session=old"}, "account with status 403; renew members.credential"),
])
def test_check_and_the_dashboard_name_a_check_that_makes_nobody_a_member(
    wornpath, origin, sessions, settings, words
):
    origin.serve("/failing", status=500)
    origin.serve("/moved", status=302, headers={"Location": "/whoami"})
    answer_raw(origin, "/silent", b"")
    proxy = wornpath.reverse(origin, MEMBERS | settings | {"crawl.enabled": "off"})
    result = check_members(wornpath, origin, proxy.url, settings)
    assert result.returncode == 1 and words in result.stderr
    (advice,) = members_advice(proxy)
    assert words in advice


def test_a_sound_check_raises_nothing_and_a_cured_one_is_forgotten(wornpath, origin, sessions):
    proxy = wornpath.reverse(origin, MEMBERS)
    for settings in [{}, {"members.credential": "X-Key: for-the-crawler-alone"}]:
        assert check_members(wornpath, origin, proxy.url, settings).returncode == 0
    sessions.clear()
    assert members_advice(proxy)
    sessions.add("session=crawler; theme=plain")
    assert not members_advice(proxy)


def test_check_judges_the_members_check_before_the_proxy_runs(
    wornpath, origin, sessions, closed_port, tmp_path
):
    rules = f"""
        location / {{ proxy_pass http://127.0.0.1:{closed_port}; }}
        location /unlisted {{
            if ($http_cookie = "") {{ return 401; }}
            proxy_pass http://127.0.0.1:{closed_port};
        }}"""
    with running_nginx(tmp_path / "front", rules) as front:
        for site in [f"http://127.0.0.1:{closed_port}", front.url]:
            assert check_members(wornpath, origin, site, {}).returncode == 0
            result = check_members(wornpath, origin, site, {"members.check": "/open"})
            assert result.returncode == 1 and "status 200, asked at the origin" in result.stderr
        assert check_members(wornpath, origin, front.url, {"members.check": "/unlisted"}).returncode == 0


def test_the_credential_stays_under_the_prefix_and_follows_no_unvouched_query(wornpath, origin, sessions):
    serve_members(wornpath, origin, {"members.queries": "/team/list?page=*"})
    eventually(lambda: "/team/list?page=2" in visible_to_members(wornpath))
    signed = {request.target for request in origin.requests if request.headers["Cookie"]}
    assert signed == {"/team/", "/team/plan", "/team/list?page=2"}


def test_a_strangers_refusal_withdraws_nothing_but_a_members_does(wornpath, origin, sessions):
    proxy = serve_members(wornpath, origin)
    proxy.navigate("/team/")
    origin.serve("/team/plan", status=403)
    proxy.navigate("/team/plan", headers=SIGNED_IN)
    eventually(lambda: visible_to_members(wornpath) == {"/team/"})


def test_pages_read_as_a_member_never_turn_public_with_the_setting_gone(wornpath, origin, sessions):
    origin.page("/", "Home", links=["/open", "/team/"])
    serve_members(wornpath, origin).stop()
    proxy = wornpath.reverse(origin, {"crawl.enabled": "off"})
    assert found(proxy, "roadmap", headers=SIGNED_IN) == ["/open"]


@pytest.mark.parametrize("missing", list(MEMBERS)[1:])
def test_members_need_all_three_keys(wornpath, origin, missing):
    keys = [part for key, value in MEMBERS.items() if key != missing for part in ["--set", f"{key}={value}"]]
    result = wornpath.run("check", "--origin", origin.url, "--site", origin.url, *keys, check=False)
    assert result.returncode == 2 and missing in result.stderr


def test_a_front_proxys_password_holds_though_the_origin_answers_anyone(wornpath, origin, tmp_path):
    build(origin, {"/": ["/open", "/staff/pay"], "/open": [], "/staff/pay": []})
    (tmp_path / "passwords").write_text("staff:{PLAIN}secret\n")
    port = wornpath.free_port()
    rules = f"""
        proxy_set_header Host $http_host;
        location / {{ proxy_pass http://127.0.0.1:{port}; }}
        location /staff/ {{
            auth_basic staff; auth_basic_user_file {tmp_path}/passwords;
            proxy_set_header Host $http_host; proxy_set_header Authorization "";
            proxy_pass http://127.0.0.1:{port};
        }}"""
    with running_nginx(tmp_path / "front", rules) as front:
        proxy = serve_crawled(wornpath, origin, ["/open"], site=front.url, port=port)
        staff = {"Authorization": "Basic " + base64.b64encode(b"staff:secret").decode()}
        for reader in range(5):
            assert front.navigate("/staff/pay", reader, "/", staff).status == 200
        catch_up(proxy)
        assert wornpath.links()["/", "/staff/pay"]["frequency"] == 5
        assert public(wornpath) == {"/", "/open"}
        assert paths(front.navigate("/").panel) == ["/open"]
        assert sorted(found(front, "title")) == ["/", "/open"]


def test_a_user_name_from_a_trusted_proxy_is_one_visitor_on_any_device(wornpath, origin):
    build(origin)
    settings = {"server.trusted_proxies": "127.0.0.1", "privacy.user_header": "X-User"}
    proxy = serve_crawled(wornpath, origin, settings=settings)
    proxy.navigate("/b", "laptop", "/a", {"X-User": "user-17"})
    proxy.navigate("/c", "phone", "/b", {"X-User": "user-17"})
    proxy.stop()
    assert wornpath.links()["/a", "/c"]["transitivity"] == 1
    assert b"user-17" not in stored_bytes(wornpath.db)


def test_a_reader_stays_in_one_version_and_language(wornpath, origin):
    pages = ["/v1/en/guide", "/v2/en/guide", "/v2/de/guide", "/v2/en/more", "/v2/news", "/about"]
    site = dict.fromkeys(["/", *pages], pages)
    build(origin, site)
    proxy = serve_crawled(wornpath, origin, site, {"rank.scopes": "/v*/ /v*/??"})
    for reader in range(5):
        proxy.walk(["/v2/en/guide", "/v1/en/guide"], reader)
    proxy.walk(["/v2/de/guide", "/about"], "German")
    catch_up(proxy)
    assert set(paths(proxy.navigate("/v2/en/guide").panel)) == {"/v2/en/more", "/v2/news", "/about"}
    assert set(suggested(proxy, "/about")) == set(pages[:-1])
    assert suggested(proxy, "/about", reader="German") == ["/v2/news"]
    assert len(found(proxy, "guide")) == len(site)
    results = proxy.navigate("/_wornpath/search?q=guide&format=json&from=/v1/en/guide").json()["results"]
    assert set(paths(results)) == {"/", "/v1/en/guide", "/about"}
