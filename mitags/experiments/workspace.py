"""A folder for an experiment of many runs, which picks up where it stopped."""

import shutil
from pathlib import Path

from mitags.errors import MitagsError

_MARKER = ".mitags-experiment"
RUNS = "runs"


def open_workspace(out: Path, kind: str, force: bool) -> Path:
    """The folder for the runs. With `force`, those of an earlier experiment of its `kind` go."""
    marker = out / _MARKER
    is_ours = marker.is_file() and marker.read_text() == kind
    if out.exists() and not is_ours and (out.is_file() or any(out.iterdir())):
        raise MitagsError(
            f"{out} exists and is not an experiment of this kind. Choose another `out`."
        )
    if force:
        shutil.rmtree(out / RUNS, ignore_errors=True)
    out.mkdir(parents=True, exist_ok=True)
    marker.write_text(kind)
    (out / RUNS).mkdir(exist_ok=True)
    return out / RUNS
