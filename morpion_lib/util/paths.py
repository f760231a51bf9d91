"""Where things are read and written, whatever the working folder. Internal."""

from functools import cache
from importlib.resources import files
from pathlib import Path

from .errors import MorpionError

_PACKAGE = Path(str(files("morpion_lib"))).resolve()
_INSTALLED = (_PACKAGE / "shipped").is_dir()

# The notebooks and data that come with the code: a wheel carries them inside the package.
SHIPPED = _PACKAGE / "shipped" if _INSTALLED else _PACKAGE.parent


def home() -> Path:
    """The folder that holds `notebooks`, `figures`, `data` and `runs`."""
    return _home_from(Path.cwd()) if _INSTALLED else SHIPPED


@cache
def _home_from(here: Path) -> Path:
    # JupyterLab works in the folder of the notebook.
    return here.parent if here.name == "notebooks" and any(here.glob("*.ipynb")) else here


def find(relative: str, *first: Path) -> list[Path]:
    """The existing copies of a file: in the given folders, at home, then as shipped."""
    copies = dict.fromkeys(folder / relative for folder in (*first, home(), SHIPPED))
    return [path for path in copies if path.is_file()]


def shown(path: Path) -> str:
    """A path as it may appear in a notebook's output: from home, where it lies inside."""
    return path.relative_to(home()).as_posix() if path.is_relative_to(home()) else str(path)


def model_file(name: str) -> str:
    return f"data/models/{name}.safetensors"


def find_model(name: str, variant: str, *first: Path) -> list[Path]:
    """As `find`. A model for another variant than the committed one is in that variant's run."""
    return find(model_file(name), *first, home() / "runs" / f"variant-{variant}")


def policy_file(name: str, variant: str) -> Path:
    """The file of one of notebook 14's completion policies."""
    if found := find_model(f"{name}_{variant}", variant):
        return found[0]
    if variant[0] != "5":
        raise MorpionError(f"the {name} model is for 5T and 5D, not {variant}")
    advice = f"`morpion run 14 -p variant {variant}` trains one"
    raise MorpionError(f"no {name} model is trained for {variant}: {advice}")
