"""Fixtures for the scenarios."""

import pytest

from support.wire import Route


@pytest.fixture(params=["reverse", "forward"])
def mode(request):
    return request.param


@pytest.fixture
def route(mode, wornpath, origin):
    """The way to `origin` through a proxy, once in each mode."""
    return Route.start(mode, wornpath, origin)
