"""A limit on how fast one address can guess at the access code and the owner's token."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass, field

_MOST_WAITING = 100
_POLL_SECONDS = 0.05


@dataclass
class _Line:
    opens_at: float = float("-inf")
    waiting: deque[object] = field(default_factory=lambda: deque(maxlen=_MOST_WAITING))


class Throttle:
    """A rate limit on guesses: after `free` wrong ones, an address gets one more every `pause` seconds.

    Right guesses wait too, or a late answer would say "wrong" as well as a refusal does. They use nothing up, and the
    newest goes first, so a class that shares a guesser's address does not wait behind the guesser's backlog.
    """

    def __init__(self, free: int = 10, pause: float = 1, patience: float = 5) -> None:
        self.free, self.pause, self.patience = free, pause, patience
        self._lines: dict[str, _Line] = {}

    async def take_turn(self, address: str, *, is_wrong: bool) -> bool:
        """Wait until a guess may be answered. False if its turn did not come within `patience` seconds."""
        self._forget_the_idle()
        line, ticket = self._lines.setdefault(address, _Line()), object()
        deadline = time.monotonic() + self.patience
        line.waiting.append(ticket)
        try:
            while (now := time.monotonic()) < line.opens_at or line.waiting[-1] is not ticket:
                await asyncio.sleep(_POLL_SECONDS)
                if now > deadline or ticket not in line.waiting:
                    return False
        finally:
            if ticket in line.waiting:
                line.waiting.remove(ticket)
        if is_wrong:
            line.opens_at = max(line.opens_at, now - (self.free - 1) * self.pause) + self.pause
        return True

    def _forget_the_idle(self) -> None:
        long_ago = time.monotonic() - self.free * self.pause
        self._lines = {key: line for key, line in self._lines.items() if line.waiting or line.opens_at > long_ago}
