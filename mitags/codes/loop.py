"""The one training loop."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeAlias, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from mitags.errors import MitagsError

Batch = TypeVar("Batch")
Terms: TypeAlias = dict[str, Tensor]


def adam(
    parameters: Iterable[nn.Parameter],
    learning_rate: float,
    betas: tuple[float, float] = (0.9, 0.999),
    weight_decay: float = 0.0,
) -> torch.optim.Adam:
    weights = list(parameters)
    fused = weights[0].device.type in ("cpu", "cuda")
    return torch.optim.Adam(weights, learning_rate, betas, weight_decay=weight_decay, fused=fused)


def run_epoch(
    step: Callable[[Batch], Terms],
    batches: Iterable[Batch],
    optimizer: torch.optim.Optimizer,
    clip: float | None = None,
) -> dict[str, float]:
    """Descend on each batch's term `loss`, and return every term's mean over the batches.

    The terms are summed on their device and read once, so no step waits for a GPU.
    """
    weights = [weight for group in optimizer.param_groups for weight in group["params"]]
    totals: Terms = {}
    steps = 0
    for batch in batches:
        terms = step(batch)
        optimizer.zero_grad()
        terms["loss"].backward(inputs=weights)
        if clip:
            nn.utils.clip_grad_norm_(weights, clip)
        optimizer.step()
        totals = {name: term.detach() + totals.get(name, 0) for name, term in terms.items()}
        steps += 1
    means = {name: float(total) / steps for name, total in totals.items()}
    if not math.isfinite(means["loss"]):
        raise MitagsError("Training diverged: the loss is not finite. Lower --learning-rate.")
    return means


def weights_of(module: nn.Module) -> dict[str, np.ndarray]:
    """A copy on the host, for saving."""
    return {name: value.cpu().numpy().copy() for name, value in module.state_dict().items()}


def load_weights(module: nn.Module, weights: dict[str, np.ndarray]) -> None:
    module.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})


@contextmanager
def reproducibly(seed: int, device: str, threads: int | None) -> Iterator[None]:
    """Seed torch and make it deterministic, then give the caller's own settings back."""
    threads_before = torch.get_num_threads()
    strict_before = torch.get_deterministic_debug_mode()
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    with torch.random.fork_rng([torch.cuda.current_device()] if device == "cuda" else []):
        torch.manual_seed(seed)
        torch.set_num_threads(threads or threads_before)
        # The probabilities of unused codes sink to subnormal numbers, which CPUs are slow at.
        torch.set_flush_denormal(True)
        if device == "cuda":  # the CPU kernels in use here are deterministic as they are
            torch.set_deterministic_debug_mode("warn")
        try:
            with torch.enable_grad():
                yield
        finally:
            torch.set_flush_denormal(False)
            torch.set_num_threads(threads_before)
            torch.set_deterministic_debug_mode(strict_before)
