"""Fixtures for every kind of test. $WORNPATH names the binary; it defaults to build/wornpath.

The `wornpath` fixture's store is SQLite, unless the test is marked `postgresql` or `both_stores`.
WORNPATH_STORE=postgresql moves every test to PostgreSQL that is not marked `sqlite`.
"""

import contextlib
import os

import hypothesis
import pytest

pytest.register_assert_rewrite("support")

from support.certificates import Authority  # noqa: E402
from support.origin import Origin  # noqa: E402
from support.ports import reserved_port  # noqa: E402
from support.postgres import Postgres  # noqa: E402
from support.program import Wornpath  # noqa: E402

# Selenium and curl would otherwise send loopback requests to the developer's own proxy.
for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
    del os.environ[name]

# The program's background work runs at nice 10. At a higher priority, other tests would starve it.
os.nice(max(0, 10 - os.nice(0)))

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[hypothesis.HealthCheck.function_scoped_fixture, hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    """The certificate authority that signs for HTTPS origins."""
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture
def make_origin(request):
    """Starts scripted origins. With tls=True, `names` are those that the certificate is good for."""
    with contextlib.ExitStack() as origins:

        def make(tls=False, names=("127.0.0.1", "localhost")):
            certificate = request.getfixturevalue("authority").issue(names) if tls else None
            return origins.enter_context(Origin(certificate))

        yield make


@pytest.fixture
def origin(make_origin):
    return make_origin()


@pytest.fixture
def closed_port():
    """A loopback port that refuses connections, and that no other test will be given."""
    with reserved_port() as port:
        yield port


@pytest.fixture(scope="session")
def postgres():
    """A cluster that tests share. One that stops it must start it again."""
    with Postgres() as cluster:
        yield cluster


@pytest.fixture(scope="session", autouse=True)
def shared_fixtures_store(request):
    if os.environ.get("WORNPATH_STORE") == "postgresql":
        Wornpath.make_store = request.getfixturevalue("postgres").database


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_stores") and "store" in metafunc.fixturenames:
        metafunc.parametrize("store", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture
def database(postgres):
    """The URL of an empty database."""
    url = postgres.database()
    yield url
    postgres.drop(url)


@pytest.fixture
def store(request):
    """The URL of an empty database, or None if the test runs on SQLite."""
    marked = [kind for kind in ["sqlite", "postgresql"] if request.node.get_closest_marker(kind)]
    if getattr(request, "param", marked[0] if marked else os.environ.get("WORNPATH_STORE")) != "postgresql":
        return None
    return request.getfixturevalue("database")


@pytest.fixture
def wornpath(tmp_path, make_origin, store):
    """The program under test. It depends on make_origin so that proxies stop before their origins."""
    folder = tmp_path / "wornpath"
    folder.mkdir()
    with Wornpath(folder, store or folder / "test.db") as program:
        yield program
        for proxy in program.proxies:
            print(f"Log of {proxy.url}:\n{proxy.log()}")  # pytest shows this for a failed test only
