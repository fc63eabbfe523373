"""Every format's stored database opens whole, and a later format is refused."""

import json
import re
import shutil

import pytest

from support.postgres import is_postgresql, query
from support.program import basic
from support.site import build, catch_up, clicks, found, suggested
from support.stores import FIXTURES, answers, schema_digest

FRACTION = re.compile(r"\d+\.\d+(?:e-?\d+)?")

pytestmark = pytest.mark.both_stores


@pytest.fixture(params=sorted(FIXTURES.glob("format-*")), ids=lambda folder: folder.name)
def stored(request, wornpath):
    """A format's folder, whose database is now the store under test."""
    if is_postgresql(wornpath.db):
        file = shutil.copyfile(request.param / "store.sqlite", wornpath.folder / "stored.db")
        wornpath.run("copy", "--db", file, wornpath.db)
    else:
        shutil.copyfile(request.param / "store.sqlite", wornpath.db)
    return request.param


def facts_of(folder):
    return json.loads((folder / "facts.json").read_text())


def assert_same_text(text, expected):
    """Another processor may round the last digit otherwise."""
    assert FRACTION.sub("#", text) == FRACTION.sub("#", expected)
    numbers, wanted = ([*map(float, FRACTION.findall(each))] for each in (text, expected))
    assert numbers == pytest.approx(wanted, rel=1e-3, abs=1e-6)


def test_a_stored_database_opens_whole(wornpath, origin, stored):
    assert wornpath.json("check")["public_pages"] > 20
    for name, text in answers(wornpath, wornpath.db).items():
        assert_same_text(text, (stored / name).read_text())

    # Only a server applies retention. With all that it can take due at once, the date no longer matters.
    before, facts = clicks(wornpath), facts_of(stored)
    for table in ["event", "missing", "import_key"]:
        query(wornpath.db, f"UPDATE {table} SET stored_at = 0")
    build(origin, {"/birds": [], "/p9": []})
    del wornpath.env["WORNPATH_ADMIN_PASSWORD"]
    proxy = wornpath.reverse(origin, {"crawl.enabled": "off"})
    catch_up(proxy)
    rules = proxy.admin.request("GET", "/api/controls", basic(facts["password"])).json()["rules"]
    assert [(rule["id"], rule["kind"], rule["made_at"]) for rule in rules] == list(map(tuple, facts["rules"]))
    assert suggested(proxy, "/birds")[0] == "/p7" and "/p3" not in suggested(proxy, "/p1")
    assert found(proxy, "heron")[0] == "/heron" and not found(proxy, "secret excluded")
    assert proxy.navigate("/birds").panel[0] == f"{proxy.url}/p7"
    proxy.walk(["/birds", "/p9"])
    proxy.stop()
    assert clicks(wornpath) == before | {("/birds", "/p9"): 1}


def test_a_store_of_a_later_format_is_refused_untouched(wornpath, origin, stored):
    def snapshot():
        if not is_postgresql(wornpath.db):
            return wornpath.db.read_bytes()
        tables = query(wornpath.db, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        # xmin names the transaction that wrote a row.
        return {name: sorted(query(wornpath.db, f"SELECT (xmin, t)::text FROM {name} t")) for name, in tables}

    version = "UPDATE wornpath_format SET version" if is_postgresql(wornpath.db) else "PRAGMA user_version"
    query(wornpath.db, f"{version} = 99")
    other = shutil.copyfile(stored / "store.sqlite", wornpath.folder / "other.db")
    before = snapshot()
    ports = ["--listen", f"127.0.0.1:{wornpath.free_port()}", "--admin", f"127.0.0.1:{wornpath.free_port()}"]
    for call in [
        ["serve", *ports], ["crawl", origin.url], ["import", "-"], ["check"], ["export", "links"],
        ["forget", "/"], ["password"], ["backup", "new.db"], ["copy", "new.db"],
        ["copy", "--db", other, wornpath.db],
    ]:
        result = wornpath.run(*call, check=False, stdin="visitor,time,url\n")
        assert result.returncode == 1 and "format 99" in result.stderr, (call, result.stderr)
    assert snapshot() == before and not list(wornpath.folder.glob("new.db*"))


def test_the_schema_changes_only_with_the_format(wornpath, origin):
    build(origin, {"/": []})
    wornpath.run("crawl", origin.url)
    statement = "SELECT version FROM wornpath_format" if is_postgresql(wornpath.db) else "PRAGMA user_version"
    [(version,)] = query(wornpath.db, statement)
    assert schema_digest() == facts_of(FIXTURES / f"format-{version}")["schema"], "see docs/formats.md"
