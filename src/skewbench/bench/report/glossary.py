"""Explain the names that a report uses."""

import re
from dataclasses import replace
from importlib.resources import files

import yaml

from skewbench.render.document import Bullets, Document, Section, Table

MEANINGS: dict[str, str] = yaml.safe_load(
    files(__package__).joinpath("glossary.yaml").read_text("utf-8")
)
_NAME = re.compile(
    rf"\b({'|'.join(map(re.escape, sorted(MEANINGS, key=len, reverse=True)))})(?!\w)", re.IGNORECASE
)


def with_glossary(document: Document) -> Document:
    """The document, ending with the meaning of each name in its tables."""
    tables = [block for block in document.blocks() if isinstance(block, Table)]
    texts = [text for table in tables for text in (table.title, *table.header)]
    texts += [row[0].text for table in tables for row in table.entries]
    used = {name.lower() for name in _NAME.findall("\n".join(texts))}
    items = [f"{name} is {meaning}." for name, meaning in MEANINGS.items() if name.lower() in used]
    section = Section("What the names mean", [Bullets(items)] if items else [])
    return replace(document, sections=[*document.sections, section])
