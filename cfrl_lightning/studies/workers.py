"""Where a study's jobs run: in local processes, or on a Ray cluster. Each yields a job and its error, as it ends."""

import logging
import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from threading import Thread
from typing import TypeVar

from cfrl_lightning.core.errors import InputError, needs_extra

T = TypeVar("T")
Attempt = Callable[[T], str | None]


def in_processes(attempt: Attempt[T], jobs: Sequence[T], workers: int) -> Iterator[tuple[T, str | None]]:
    """Each worker is a pool of its own, so one that dies takes only its own job with it."""
    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)

    def new_worker() -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, context, _end_with, (lifeline,))

    waiting, idle = deque(jobs), [new_worker() for _ in range(workers)]
    running: dict[Future, tuple[T, ProcessPoolExecutor]] = {}
    with held:
        while waiting or running:
            while waiting and idle:
                job, worker = waiting.popleft(), idle.pop()
                running[worker.submit(attempt, job)] = job, worker
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job, worker = running.pop(future)
                died = isinstance(future.exception(), BrokenExecutor)
                idle.append(new_worker() if died else worker)
                yield job, "its process died, perhaps for lack of memory" if died else future.result()
        for worker in idle:
            worker.shutdown()


def _end_with(lifeline: "multiprocessing.connection.Connection") -> None:
    """Exit when the study closes its end of the pipe, as it does even if it is killed."""

    def watch() -> None:
        lifeline.poll(None)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=watch, daemon=True).start()


def on_ray(attempt: Attempt[T], jobs: Sequence[T], address: str) -> Iterator[tuple[T, str | None]]:
    """One CPU a job. Every node needs this package, and the study's files at the same paths."""
    with needs_extra("ray"):
        import ray
    try:
        connection = ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError, ray.exceptions.RayError) as error:
        raise InputError(f"cannot join the Ray cluster at {address}: {error}") from None
    with connection:
        task = ray.remote(num_cpus=1, max_retries=1)(attempt)
        running = {task.remote(job): job for job in jobs}
        while running:
            [ended], _ = ray.wait(list(running))
            try:
                problem = ray.get(ended)
            except ray.exceptions.RayError as error:
                problem = f"Ray lost it: {' '.join(str(error).split())}"
            yield running.pop(ended), problem
