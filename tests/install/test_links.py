"""Every link in the README and the manual leads to a file, and to a heading if it names one."""
import re

import pytest

from harness import SOURCE

PAGES = [SOURCE / "README.md", *sorted(SOURCE.glob("docs/**/*.md"))]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```|^    [^\n]*", "", page.read_text())


def links(page):
    found = re.findall(r'\]\(([^)\s]+)\)|src="([^"]+)"', prose(page))
    for link in filter(None, sum(found, ())):
        if "://" not in link:
            name, _, anchor = link.partition("#")
            yield (page.parent / name).resolve() if name else page, anchor


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(SOURCE)))
def test_links_lead_somewhere(page):
    assert [f"{target}#{anchor}" for target, anchor in links(page)
            if not target.exists() or (anchor and anchor not in anchors(target))] == []


def test_every_page_can_be_reached_from_the_readme():
    reached = PAGES[:1]
    for page in reached:
        reached += {target for target, _ in links(page) if target in PAGES} - set(reached)
    assert set(reached) == set(PAGES)
