"""A tokenizer's sources of word boundaries: installed segmenters, saved lexicons, and words found elsewhere."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..configuration.configuration_word_aligned import source_name
from .lexicon import Lexicon
from .probes import check_probes, record_probes
from .segmenter_adapters import ADAPTERS, Segmenter
from .segmenters import BUNDLED_LEXICONS, get_segmenter, segmenter_names
from .word_boundaries import locate_words


class WordSources:
    """
    Args:
        names: In the order of the model's sources. A name that has a lexicon needs nothing installed.
        probes: How each installed segmenter cut some sentences when the tokenizer was made.
    """

    def __init__(
        self, names: Sequence[str], lexicons: Mapping[str, Lexicon], probes: Mapping[str, list[list[str]]]
    ) -> None:
        self.names = list(names)
        self.lexicons = dict(lexicons)
        self.probes = dict(probes)
        self._ready: dict[str, Segmenter] = {}

    @classmethod
    def create(cls, segmenters: Sequence[Any], lexicons: Mapping[str, Lexicon]) -> "WordSources":
        """From names, those of `lexicons` among them, and the files of further lexicons."""
        lexicons, probes = dict(lexicons), {}
        files: dict[str, str] = {}
        for segmenter in segmenters:
            name = source_name(segmenter)
            if files.setdefault(name, str(segmenter)) != str(segmenter):
                raise ValueError(f"Two segmenters are both called {name}. Rename one.")
            if name in lexicons:
                continue
            if segmenter in segmenter_names():
                with suppress(ImportError, OSError):  # Its words may come from elsewhere. If not, using it fails.
                    probes[name] = record_probes(get_segmenter(name))
            elif segmenter in BUNDLED_LEXICONS or names_file(segmenter):
                lexicons[name] = Lexicon.from_file(BUNDLED_LEXICONS.get(segmenter, segmenter))
        return cls(list(map(source_name, segmenters)), lexicons, probes)

    @classmethod
    def load(cls, names: Sequence[Any], file: str) -> "WordSources":
        saved = json.loads(Path(file).read_bytes())
        return cls(names, {name: Lexicon.from_dict(each) for name, each in saved["lexicons"].items()}, saved["probes"])

    def save(self, file: Path) -> None:
        content = {"lexicons": {name: each.to_dict() for name, each in self.lexicons.items()}, "probes": self.probes}
        file.write_text(json.dumps(content, ensure_ascii=False, separators=(",", ":")), encoding="utf-8")

    def __reduce__(self) -> tuple[Any, ...]:
        """Installed segmenters cannot be pickled, and having run one must not change `datasets`' cache key."""
        return type(self), (self.names, self.lexicons, self.probes)

    @property
    def unportable(self) -> list[str]:
        """The sources that no other machine can run."""
        return [name for name in self.names if name not in self.lexicons and name not in ADAPTERS]

    def word_starts(self, text: str, given: Mapping[str, list[int]]) -> list[list[int]]:
        """Where each source's words begin in `text`. A source whose starts are `given` is not run."""
        if given and given.keys().isdisjoint(self.names):
            raise ValueError(f"The segmentations are from {list(given)}, but the segmenters are {self.names}.")
        return [given[name] if name in given else locate_words(text, self.segmenter(name)(text)) for name in self.names]

    def segmenter(self, name: str) -> Segmenter:
        if name in self.lexicons:
            return self.lexicons[name]
        segmenter = get_segmenter(name)
        if self._ready.get(name) is not segmenter:
            check_probes(name, segmenter, self.probes.get(name, []))
            self._ready[name] = segmenter
        return segmenter


def names_file(segmenter: Any) -> bool:
    """A file in the working folder does not hide a segmenter of the same name."""
    is_known = segmenter in (*segmenter_names(), *BUNDLED_LEXICONS)
    return not is_known and (source_name(segmenter) != segmenter or Path(segmenter).is_file())
