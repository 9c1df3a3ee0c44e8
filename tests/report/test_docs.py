"""The manual against the source."""
import re

from harness import SOURCE

PAGES = [SOURCE / "README.md", *sorted(SOURCE.glob("docs/**/*.md"))]
GAP = re.compile(
    r'profile_gap\([^,]+,\s*"([a-z0-9-]+)"|struct gap \w+ = \{\s*(?:\.id = )?"([a-z0-9-]+)"')


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    pages = [f"docs/{page.name}" for page in SOURCE.glob("docs/*.md")]
    assert [page for page in pages if page not in readme] == []


def test_every_gap_is_documented():
    manual = "".join(page.read_text() for page in PAGES)
    sources = [*SOURCE.glob("agent/**/*.c"), *SOURCE.glob("libstats/**/*.c")]
    ids = {"".join(found) for source in sources for found in GAP.findall(source.read_text())}

    assert {"mapped-file", "segment-full"} <= ids
    assert sorted(name for name in ids if f"`{name}`" not in manual) == []
