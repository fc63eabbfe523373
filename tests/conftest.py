"""Fixtures for every kind of test. $WORNPATH names the binary; it defaults to build/wornpath."""

import contextlib
import os

import hypothesis
import pytest

pytest.register_assert_rewrite("support")

from support.certificates import Authority  # noqa: E402
from support.origin import Origin  # noqa: E402
from support.ports import reserved_port  # noqa: E402
from support.program import Wornpath  # noqa: E402

# Selenium and curl would otherwise send loopback requests to the developer's own proxy.
for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
    del os.environ[name]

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


@pytest.fixture
def wornpath(tmp_path, make_origin):
    """The program under test. It depends on make_origin so that proxies stop before their origins."""
    folder = tmp_path / "wornpath"
    folder.mkdir()
    with Wornpath(folder) as program:
        yield program
        for proxy in program.proxies:
            print(f"Log of {proxy.url}:\n{proxy.log()}")  # pytest shows this for a failed test only
