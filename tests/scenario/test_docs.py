"""The manual's links lead somewhere, and so does every page of it that the source names."""

import collections
import re
import subprocess
import urllib.parse

import pytest

from support.program import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
# After a slash, it is part of some other path or address, unless that is the installed manual's folder.
NAMED_PAGE = re.compile(r"(?:@DOCDIR@/|\$docs/|(?<![\w/.$-]))(docs/[\w/-]+\.md)\b")


def prose(page):
    """The page without its fenced code."""
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def links_in(page):
    return re.findall(r"\]\(([^)\s]+)[^)]*\)", re.sub(r"`[^`]*`", "", prose(page)))


def anchors_in(page):
    """As GitHub makes them from the headings."""
    seen = collections.Counter()
    for heading in re.findall(r"^#+ +(.*?) *$", prose(page), re.MULTILINE):
        text = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", heading)
        anchor = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def is_broken(page, link):
    address = urllib.parse.urlsplit(link)
    if address.scheme or address.netloc:
        return False
    target = page.parent / urllib.parse.unquote(address.path) if address.path else page
    if not target.exists():
        return True
    return bool(address.fragment) and target.suffix == ".md" and address.fragment not in anchors_in(target)


def test_every_link_leads_to_a_file_and_a_heading():
    links = [(page, link) for page in PAGES for link in links_in(page)]
    broken = [f"{page.relative_to(ROOT)}: {link}" for page, link in links if is_broken(page, link)]
    assert links and not broken, "\n".join(broken)


def test_every_page_that_the_source_names_exists():
    if not (ROOT / ".git").exists():
        pytest.skip("only a checkout says which files are tracked")
    tracked = subprocess.check_output(["git", "-C", ROOT, "ls-files", "-z"], text=True).split("\0")
    sources = [name for name in tracked if (ROOT / name).is_file()]
    named = [(name, page) for name in sources
             for page in NAMED_PAGE.findall((ROOT / name).read_text(errors="replace"))]
    missing = [f"{name}: {page}" for name, page in named if not (ROOT / page).exists()]
    assert named and not missing, "\n".join(missing)
