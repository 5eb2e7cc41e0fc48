"""Methods and objectives by name, through entry points, so that other packages can add more."""

from dataclasses import fields
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from mitags.devices import resolve_device
from mitags.errors import MitagsError, check_choice
from mitags.formats.files import PathLike
from mitags.models.tagger import Tagger
from mitags.storage.saved import Saved, damaged, read_model, too_new


def names(kind: str) -> list[str]:
    """Every installed `method` or `objective`."""
    return sorted(entry_points(group=f"mitags.{kind}s").names)


def find(kind: str, name: str) -> Any:
    check_choice(kind, name, names(kind))
    return entry_points(group=f"mitags.{kind}s")[name].load()


def baselines() -> list[str]:
    """The methods that have no command of their own."""
    return [name for name in names("method") if name not in ("induce", "vib", "teach")]


def create(name: str, settings: dict[str, Any]) -> Tagger:
    """An untrained tagger. A setting that belongs to another method is refused."""
    method: type[Tagger] = find("method", name)
    own = [setting.name for setting in fields(method)]
    for setting in settings:
        if setting not in own:
            known = ", ".join(f"`{other}`" for other in own if other != "verbose")
            raise MitagsError(f"`{setting}` is not an option of {name}, which takes {known}.")
    return method(**settings)


def load(path: PathLike, *, device: str = "auto") -> Tagger:
    """The trained model in a run directory. `device` is where it tags, if it is a neural one."""
    if device != "auto":
        resolve_device(device)
    directory = Path(path)
    return revive(read_model(directory), device, directory)


def revive(saved: Saved, device: str, source: Path | str = "The inner run") -> Tagger:
    method: type[Tagger] = find("method", saved.method)
    if saved.method_version > method.version:
        raise too_new(source)
    try:
        return method.from_saved(saved, device)
    except MitagsError:
        raise
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        if "CUDA" in str(error):
            cause = str(error).partition(".")[0]
            raise MitagsError(
                f"The GPU cannot take {source}: {cause}. Use `device='cpu'`."
            ) from None
        raise damaged(source, error) from None
