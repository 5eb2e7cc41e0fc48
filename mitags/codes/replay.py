"""CUDA graphs, for steps so small that launching their kernels takes longer than running them."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import torch
from torch import Tensor


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    arguments: list[Any]


def replayed(step: Callable[..., None], device: torch.device) -> Callable[..., None]:
    """On a GPU, `step` recorded once for each shape of its arguments; elsewhere, `step` itself.

    It must work in place on tensors that outlive it, and never read a value back to the host.
    An argument that is not a tensor counts as part of the shape.
    """
    return _Replayer(step) if device.type == "cuda" else step


class _Replayer:
    def __init__(self, step: Callable[..., None]) -> None:
        self._step, self._stream = step, torch.cuda.Stream()
        self._pool = torch.cuda.graph_pool_handle()  # they run one at a time, so they can share
        self._recordings: dict[Hashable, _Recording | None] = {}

    def __call__(self, *arguments: Any) -> None:
        shape = tuple(item.shape if isinstance(item, Tensor) else item for item in arguments)
        if (recording := self._recordings.get(shape)) is None:
            # Libraries set themselves up when they first meet a shape, which cannot be recorded.
            is_new = shape not in self._recordings
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                if is_new:
                    self._step(*arguments)
                recording = self._recordings[shape] = None if is_new else self._record(arguments)
            torch.cuda.current_stream().wait_stream(self._stream)
        if recording:
            for slot, item in zip(recording.arguments, arguments, strict=True):
                if isinstance(slot, Tensor):
                    slot.copy_(item)
            recording.graph.replay()

    def _record(self, arguments: tuple[Any, ...]) -> _Recording:
        slots = [item.clone() if isinstance(item, Tensor) else item for item in arguments]
        graph = torch.cuda.CUDAGraph()
        graph.capture_begin(self._pool)
        try:
            self._step(*slots)
        finally:
            graph.capture_end()
        return _Recording(graph, slots)
