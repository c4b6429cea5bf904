"""Every link within the project leads to a file, and to a heading if it names one."""

import pytest

from .pages import PAGES, ROOT, anchors, links


def is_sound(page, link):
    name, _, anchor = link.partition("#")
    target = (ROOT / page).parent / name if name else ROOT / page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_somewhere(page):
    assert [link for link in links(page) if not is_sound(page, link)] == []


def test_the_readme_leads_to_every_page():
    assert set(PAGES) - {link.partition("#")[0] for link in links("README.md")} == {"README.md"}
