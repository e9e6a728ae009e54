"""Decides which tasks a rank gets next."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

from hpcsimmap.store import spans

#: Towards the end, a batch shrinks to no less than this fraction of what the rank asked for.
SMALLEST_SHARE = 1 / 200


class TaskQueue:
    """Hands out tasks in order. Batches shrink towards the end, so that the ranks finish together."""

    def __init__(self, todo: Sequence[range], ranks: int, grain: int) -> None:
        self._todo = deque(todo)
        self._left = spans.size(todo)
        self._ranks = ranks
        self._grain = grain

    def take(self, wanted: int) -> range:
        """About `wanted` tasks; none once all are handed out."""
        if not self._todo:
            return range(0)
        span = self._todo.popleft()
        share = max(self._left // (2 * self._ranks), int(wanted * SMALLEST_SHARE), 1)
        count = min(wanted, share)
        if share >= self._grain:
            count += -(span.start + count) % self._grain
        if rest := span[count:]:
            self._todo.appendleft(rest)
        self._left -= len(span) - len(rest)
        return span[:count]
