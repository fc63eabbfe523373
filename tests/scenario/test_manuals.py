"""Two real sites pass through the proxy from a real nginx, page for page."""

from urllib.parse import quote

import pytest

from support.client import PANEL_MARK
from support.manuals import PYTHON_MANUAL, SQLITE_MANUAL
from support.nginx import running_nginx
from support.waiting import eventually


@pytest.mark.parametrize("manual", [SQLITE_MANUAL, PYTHON_MANUAL], ids=["sqlite", "python"])
def test_every_page_arrives_whole_with_one_panel_plain_and_gzip(wornpath, tmp_path, manual):
    files = sorted(manual.rglob("*.html"))
    assert len(files) > 400

    with running_nginx(tmp_path / "nginx", f"root {manual}; gzip on; gzip_proxied any;") as nginx:
        proxy = wornpath.reverse(nginx)
        eventually(lambda: proxy.navigate("/").panel, timeout=120)  # the crawl has begun to fill panels

        for file in files:
            page = file.read_bytes()
            path = quote(f"/{file.relative_to(manual)}")
            for encoding in ("identity", "gzip"):
                response = proxy.navigate(path, headers={"Accept-Encoding": encoding})
                content = response.content
                seen = {
                    "status": response.status,
                    "encoding": response.headers.get("Content-Encoding", "identity"),
                    "whole": content.startswith(page),
                    "panels": content[len(page):].count(PANEL_MARK.encode()),
                }
                assert seen == {"status": 200, "encoding": encoding, "whole": True, "panels": 1}, path
        proxy.stop()
