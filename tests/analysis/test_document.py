import json
from html.parser import HTMLParser

import numpy as np

from hpcsimmap.analysis.document import Code, Document, Figure, Listing, Note, Section
from hpcsimmap.analysis.document.page import render_page
from hpcsimmap.analysis.document.strict_json import render_json
from hpcsimmap.analysis.document.text import render_text
from hpcsimmap.analysis.pictures.style import new_figure
from hpcsimmap.data.table import Table


def document_of(text):
    blocks = [text, Note(text), Code(text), Listing(Table({text: [text]}), text), Figure(new_figure, text)]
    return Document(text, text, [Section(text, blocks), Section(text, blocks, folded=True)], [text])


def parsed(page):
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, [name for name, _ in attributes]))
    parser.handle_data = texts.append
    parser.feed(page)
    return tags, texts


def test_text_stays_text_on_the_page():
    awkward = "\"><b class='x'>{{ 1 + 1 }} &amp; $x_1$</title>"
    (tags, texts), (plain_tags, plain_texts) = (
        parsed(render_page(document_of(text))) for text in (awkward, "x")
    )
    assert tags == plain_tags
    assert texts.count(awkward) == plain_texts.count("x") > 20


def test_the_terminal_gets_no_figures_and_says_what_it_leaves_out():
    blocks = [Figure(lambda: 1 / 0, "unseen"), Listing(Table({"n": range(5)}), terminal_rows=3)]
    sections = [
        Section("Shown", blocks),
        Section("unseen", ["unseen"], page_only=True),
        Section("unseen", blocks[:1]),
    ]
    text = render_text(Document("Title", "A \x07finding.", sections))
    assert "unseen" not in text
    assert "A \\x07finding." in text
    assert "2 more rows" in text


def test_json_is_strict():
    value = {
        "table": Table({"x": np.array([np.nan, 1.5])}),
        "array": np.array([[np.inf, 2]]),
        "n": np.int8(3),
    }
    assert json.loads(render_json(value)) == {
        "table": [{"x": None}, {"x": 1.5}],
        "array": [[None, 2]],
        "n": 3,
    }
