"""Jobs on the cluster that this process has joined, through joblib's Ray backend."""

import logging
import os
import pickle
from collections.abc import Callable, Iterator, Sequence
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any, TypeVar

import joblib
import ray
from ray.util.joblib.ray_backend import RayBackend

from mitags.errors import MitagsError
from mitags.formats.files import PathLike

Result = TypeVar("Result")

MOST_ATTEMPTS = 3
_MOST_WARNINGS = 1000

logger = logging.getLogger(__name__)


class _StreamingBackend(RayBackend):
    """Hands over each result as it comes, for progress bars and flat memory."""

    supports_return_generator = True


def capacity(device: str) -> int:
    """How many jobs the cluster's living machines can run at once."""
    resource = "GPU" if device == "cuda" else "CPU"
    if not (count := int(ray.cluster_resources().get(resource, 0))):
        raise MitagsError(f"The Ray cluster has no {resource}. Add one, or use `backend='local'`.")
    return count


def results(
    jobs: Sequence[Callable[[], Result]], most_workers: int, device: str, shared: Sequence[PathLike]
) -> Iterator[Result]:
    """In order. A job may run more than once, and job `i` needs to see the path `shared[i]`.

    A death starts a new pool on the machines that are left. Ray could restart the one worker, but
    would wait for ever if its machine were gone.
    """
    done = attempts = 0
    while done < len(jobs):
        needs = {"num_cpus": 1, "num_gpus": int(device == "cuda")}
        backend = _StreamingBackend(ray_remote_args=needs)
        workers = min(most_workers, capacity(device), len(jobs) - done)
        pool = joblib.Parallel(workers, backend, return_as="generator", batch_size=1)
        # Ray's own transport would make the arrays read-only.
        calls = (
            joblib.delayed(_work)(ray.cloudpickle.dumps(job), Path.cwd(), path)
            for job, path in zip(jobs[done:], shared[done:], strict=True)
        )
        try:
            for result, warnings in pool(calls):
                for warning in warnings:
                    logger.warning("%s", warning)
                done, attempts = done + 1, 0
                yield result
        except (ray.exceptions.RayActorError, ray.exceptions.OutOfMemoryError):
            if (attempts := attempts + 1) == MOST_ATTEMPTS:
                raise MitagsError(
                    f"Ray's workers died {attempts} times in a row, perhaps for lack of memory. "
                    "Lower `threads`, and repeat the command."
                ) from None
            logger.warning("A Ray worker died. The unfinished jobs start again.")
        except ray.exceptions.RayError as error:
            raise MitagsError(
                f"Ray could not run a job: {str(error).strip().splitlines()[-1]} "
                "Check that every machine has this version of mitags."
            ) from None


def _work(job: bytes, folder: Path, shared: PathLike) -> tuple[Any, list[str]]:
    """The job's result, and the warnings that it logged."""
    for path in (folder, folder / shared):
        if not path.exists():
            raise MitagsError(
                f"A Ray worker cannot see {path}. Put it on a disk that every machine has."
            )
    os.chdir(folder)
    log, handler = logging.getLogger("mitags"), BufferingHandler(_MOST_WARNINGS)
    propagates, log.propagate = log.propagate, False  # joblib runs a lone job in this process
    log.addHandler(handler)
    try:
        return pickle.loads(job)(), [record.getMessage() for record in handler.buffer]
    finally:
        log.removeHandler(handler)
        log.propagate = propagates
