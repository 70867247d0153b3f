"""Observe many cases on one version, on several clusters at once."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from queue import SimpleQueue
from typing import TypeVar

from support.cases import Case
from support.postgres import Installation, Server, running
from support.wal import observe

# Starting a cluster costs about as much as running this many cases.
CASES_PER_CLUSTER = 25
Seen = TypeVar("Seen")


@contextmanager
def observing(
    installation: Installation, cases: Sequence[Case], look: Callable[[Server, Case], Seen] = observe
) -> Iterator[dict[Case, Future[Seen]]]:
    """Start on every case, in order. A cluster runs one at a time: cases share its WAL and the name `scratch`."""
    # Up to 11, CREATE and DROP DATABASE sleep in steps of 100 ms until their checkpoints are done.
    enough_to_stay_busy = 6 if installation.major <= 11 else 2
    clusters = min(enough_to_stay_busy, math.ceil(len(cases) / CASES_PER_CLUSTER))
    idle: SimpleQueue[Server] = SimpleQueue()

    def observe_on_idle_cluster(case: Case) -> Seen:
        server = idle.get()
        try:
            return look(server, case)
        finally:
            idle.put(server)

    with ExitStack() as stack:
        for _ in range(clusters):
            idle.put(stack.enter_context(running(installation)))
        threads = ThreadPoolExecutor(clusters)
        stack.callback(threads.shutdown, cancel_futures=True)
        yield {case: threads.submit(observe_on_idle_cluster, case) for case in cases}
