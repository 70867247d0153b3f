"""Ctrl-C and the other signals that stop a command which has a scratch database to drop."""

import signal
from collections.abc import Callable

from pgmulti.server.verify.scratch_database import STOP_SIGNALS


def until_stopped(work: Callable[[], int]) -> int:
    """The exit status of `work`, or that of the signal which interrupted it."""
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        # Only the first: another would cut the clean-up short. The driver cancels its query on this exception.
        received.append(number)
        if len(received) == 1:
            raise KeyboardInterrupt

    # A signal that is ignored, as under nohup, stays ignored.
    handlers = {each: signal.signal(each, stop) for each in STOP_SIGNALS if signal.getsignal(each) != signal.SIG_IGN}
    try:
        return work()
    except KeyboardInterrupt:
        return 128 + (received[0] if received else signal.SIGINT)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
