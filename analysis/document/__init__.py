"""One description of a report, rendered for the terminal, as JSON or as an HTML page."""

from hpcsimmap.analysis.document.blocks import Block, Code, Document, Figure, Listing, Note, Section

__all__ = ["Block", "Code", "Document", "Figure", "Listing", "Note", "Section"]
