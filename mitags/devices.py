"""Choosing between the CPU and a GPU, without importing torch for the CPU."""

from collections.abc import Iterator
from contextlib import contextmanager

from mitags.errors import MitagsError, check_choice

DEVICES = ("auto", "cpu", "cuda")


def resolve_device(device: str) -> str:
    """`cpu` or `cuda`; `auto` takes a GPU where there is one."""
    check_choice("device", device, DEVICES)
    if device == "cpu":
        return device
    import torch

    if torch.cuda.is_available():
        return "cuda"
    if device == "cuda":
        raise MitagsError(
            f"`device='cuda'` needs a GPU, and torch {torch.__version__} finds none. "
            "Use `device='cpu'`, or install a CUDA build of torch on a machine with a GPU."
        )
    return "cpu"


def prefers_bfloat16(device: str) -> bool:
    """Whether it is a CPU with instructions for bfloat16, which triple the speed of products."""
    import torch

    return device == "cpu" and torch.cpu._is_avx512_bf16_supported()


@contextmanager
def compiled_threads(threads: int | None) -> Iterator[int]:
    """Run numba's parallel loops on `threads` threads, or on all for None. Gives how many."""
    import numba

    before, most = numba.get_num_threads(), numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    numba.set_num_threads(min(threads or most, most))
    try:
        yield numba.get_num_threads()
    finally:
        numba.set_num_threads(before)
