"""Parses the Markdown pages of the manual."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from textwrap import dedent

ROOT = Path(__file__).parents[2]
PAGE_PATHS = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]

CODE_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)
CODE_SPAN = re.compile(r"`([^`]+)`")


@dataclass(frozen=True)
class ManualPage:
    path: Path
    text: str

    @property
    def prose(self):
        return CODE_BLOCK.sub("", self.text)

    def list_code_blocks(self, *languages):
        blocks = CODE_BLOCK.findall(self.text)
        return [dedent(code) for language, code in blocks if language in languages]

    def list_code_spans(self):
        return [" ".join(span.split()) for span in CODE_SPAN.findall(self.prose)]

    def list_relative_links(self):
        links = re.findall(r"\]\(([^)\s]+)\)", CODE_SPAN.sub("code", self.prose))
        return [link for link in links if "://" not in link]

    def list_anchors(self):
        """Return the anchors that GitHub generates for the headings."""
        headings = re.findall(r"^#+ (.+)", self.prose, re.MULTILINE)
        return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@cache
def read_page(path):
    return ManualPage(path, path.read_text())
