"""The taggers that are installed with the package."""

import os
from pathlib import Path

LANGUAGES = {"en": "English", "zh": "Chinese"}


def bundled_folder(name: str) -> Path:
    """The folder of the bundled model `"en"` or `"zh"`, for `from_pretrained`."""
    if name not in LANGUAGES:
        raise ValueError(f"The bundled models are {' and '.join(LANGUAGES)}, not {name!r}.")
    return Path(__file__).parents[1] / "pretrained" / name


def is_bundled(location: object) -> bool:
    """A model of the user's own, in a folder of the same name, comes first."""
    return isinstance(location, str) and location in LANGUAGES and not Path(location, "config.json").exists()


def locate(location: str | os.PathLike[str]) -> str | os.PathLike[str]:
    return bundled_folder(str(location)) if is_bundled(location) else location
