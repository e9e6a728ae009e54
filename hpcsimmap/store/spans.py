"""Sets of tasks, kept as sorted ranges."""

from __future__ import annotations

from collections.abc import Iterable


def joined(spans: Iterable[range]) -> list[range]:
    """The same tasks as the fewest ranges, in order."""
    result: list[range] = []
    for span in sorted(filter(None, spans), key=lambda span: span.start):
        if result and span.start <= result[-1].stop:
            result[-1] = range(result[-1].start, max(result[-1].stop, span.stop))
        else:
            result.append(span)
    return result


def overlap(first: range, second: range) -> range:
    return range(max(first.start, second.start), min(first.stop, second.stop))


def missing(wanted: range, spans: Iterable[range]) -> list[range]:
    """The tasks of `wanted` that are in none of `spans`."""
    held = joined(overlap(wanted, span) for span in spans)
    starts = [wanted.start, *(span.stop for span in held)]
    stops = [*(span.start for span in held), wanted.stop]
    return joined(map(range, starts, stops))


def size(spans: Iterable[range]) -> int:
    return sum(map(len, spans))
