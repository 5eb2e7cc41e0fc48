"""Choosing between the CPU and a GPU, without importing torch for the CPU."""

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
            f"--device cuda needs a GPU, and torch {torch.__version__} finds none. "
            "Use --device cpu, or install a CUDA build of torch on a machine with a GPU."
        )
    return "cpu"
