"""A report for the terminal: its words and tables, without the figures."""

from __future__ import annotations

import textwrap

from hpcsimmap.analysis.document.blocks import Block, Code, Document, Figure, Listing, Note
from hpcsimmap.data.table import printable
from hpcsimmap.errors import counted

WIDTH = 100


def render_text(document: Document) -> str:
    parts = [_heading(document.title, "="), _paragraph(document.finding)]
    parts += [_block(Note(note)) for note in document.notes]
    for section in document.sections:
        if not section.page_only and (blocks := [text for text in map(_block, section.blocks) if text]):
            parts += [_heading(section.title, "-"), *blocks]
    return "\n\n".join(parts)


def _heading(title: str, rule: str) -> str:
    return f"{printable(title)}\n{rule * min(len(title), WIDTH)}"


def _paragraph(text: str) -> str:
    return textwrap.fill(printable(text), WIDTH, break_long_words=False, break_on_hyphens=False)


def _block(block: Block) -> str:
    match block:
        case str():
            return _paragraph(block)
        case Note(text):
            return _paragraph(f"Note: {text}")
        case Code(text):
            return "\n".join(f"    {printable(line)}".rstrip() for line in text.splitlines())
        case Listing(table, caption, most):
            if not (most and len(table)):
                return ""
            text = str(table.take(range(min(most, len(table)))))
            if len(table) > most:
                text += (
                    f"\n... and {counted(len(table) - most, 'more row')}: see `report` or `summary --json`"
                )
            return f"{_paragraph(caption)}\n\n{text}" if caption else text
        case Figure():
            return ""
