"""Shares, as sentences give them."""


def percent(share: float) -> str:
    return f"{100 * share:.1f}%"


def level_text(level: float) -> str:
    return f"{100 * level:g}%"
