"""Independent jobs, one to a core. That is worth more than a second BLAS thread for each."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import cloudpickle
import joblib
from threadpoolctl import threadpool_limits

from ..errors import InputError

Job = TypeVar("Job")
Result = TypeVar("Result")


def in_parallel(
    function: Callable[[Job], Result],
    jobs: Sequence[Job],
    workers: int | None = None,
    classes: Iterable[type] = (),
) -> Iterator[Result]:
    """`map(function, jobs)`, with a process for each core unless `workers` says how many.

    Each job has one BLAS thread, so its result doesn't depend on the number of workers. `classes`
    are the reader's own, which a new process may be unable to import.
    """
    if workers is not None and workers < 1:
        raise InputError(f"workers counts processes, so it can't be {workers}.")
    if (workers := min(workers or joblib.cpu_count(), len(jobs))) <= 1:
        for job in jobs:
            with threadpool_limits(1):
                result = function(job)
            yield result
        return
    for module in {sys.modules.get(c.__module__) for c in classes} - {None}:
        cloudpickle.register_pickle_by_value(module)
    sent, heard = cloudpickle.dumps(function), set[tuple[str, type[Warning]]]()
    pool = joblib.Parallel(workers, return_as="generator", batch_size=1)
    for result, caught in pool(joblib.delayed(_run)(sent, job) for job in jobs):
        for message, category in sorted(caught - heard, key=str):
            warnings.warn(message, category, stacklevel=2)
        heard |= caught
        yield result


def _run(sent: bytes, job: Any) -> tuple[Any, set[tuple[str, type[Warning]]]]:
    function = cloudpickle.loads(sent)
    with threadpool_limits(1), warnings.catch_warnings(record=True) as caught:
        return function(job), {(str(warning.message), warning.category) for warning in caught}
