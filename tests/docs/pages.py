"""Finds the code blocks, links and anchors of the Markdown pages."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
# `make test-bindings` runs the examples of the pages in bindings/.
PAGES = sorted(str(path.relative_to(ROOT)) for pattern in ["*.md", "[!.]*/*.md"] for path in ROOT.glob(pattern))

FENCED = r"^(?P<fence> *(?:```|~~~))(?P<language>.*)\n(?P<fenced>(?:.*\n)*?)(?P=fence)$"
INDENTED = r"(?<=\n\n)(?P<indented>(?:(?: {4}|\t).*\n)+)"
BLOCK = re.compile(f"{FENCED}|{INDENTED}", re.MULTILINE)


class Block(NamedTuple):
    page: str
    language: str  # empty for an indented block
    code: str


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page):
    matches = BLOCK.finditer(read(page))
    return [Block(page, match["language"] or "", match["indented"] or match["fenced"]) for match in matches]


def prose(page):
    return BLOCK.sub("", read(page))


def links(page):
    """The targets of the links and images that stay within the project."""
    targets = re.findall(r"\]\(([^)\s]+)", re.sub(r"`[^`]*`", "", prose(page)))
    return [target for target in targets if not re.match(r"[a-z]+:", target)]


def anchors(page):
    """The names that GitHub gives the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
