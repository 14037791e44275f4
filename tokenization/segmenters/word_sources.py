"""A tokenizer's sources of word boundaries: installed segmenters, saved lexicons, and words found elsewhere."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...configuration.configuration_word_aligned import source_name
from ..word_boundaries import cut_with, locate_words
from .lexicon import Lexicon
from .segmenter_adapters import ADAPTERS, Segmenter
from .segmenter_registry import BUNDLED_LEXICONS, get_segmenter, known_segmenters

# Names, ambiguous strings, numbers, Latin words, slang and traditional characters.
_PROBES = (
    "南京市长江大桥的工程师欧阳晓东毕业于中国科学技术大学。",
    "研究生命起源的和尚未结婚的同事下午去了乌鲁木齐市第三人民医院。",
    "2019年第3季度，该公司iPhone销量同比增长12.5%，约合三万五千台。",
    "这家店的螺蛳粉也太好吃了吧，小姐姐们赶紧来打卡！",
    "國立臺灣大學的學生在圖書館裡討論人工智慧與經濟發展。",
)


class WordSources:
    """
    Args:
        names: In the order of the model's sources. A name that has a lexicon needs nothing installed.
        probes: How each installed segmenter cut some sentences when the tokenizer was made.
    """

    def __init__(self, names: Sequence[str], lexicons: Mapping[str, Lexicon], probes: Mapping[str, Any]) -> None:
        self.names, self.lexicons, self.probes = list(names), dict(lexicons), dict(probes)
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
            if segmenter in known_segmenters():
                with suppress(ImportError, OSError):  # Its words may come from elsewhere. If not, using it fails.
                    probes[name] = [cut_with(get_segmenter(name), sentence) for sentence in _PROBES]
            elif segmenter in BUNDLED_LEXICONS or names_file(segmenter):
                lexicons[name] = Lexicon.from_file(BUNDLED_LEXICONS.get(segmenter, segmenter))
        if unused := lexicons.keys() - files.keys():
            raise ValueError(f"The lexicons {sorted(unused)} are not among the `segmenters`.")
        return cls(list(map(source_name, segmenters)), lexicons, probes)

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
            self._check_probes(name, segmenter)
            self._ready[name] = segmenter
        return segmenter

    def _check_probes(self, name: str, segmenter: Segmenter) -> None:
        """A warning and no error, since a few moved boundaries need not change a model's results."""
        for saved in self.probes.get(name, []):
            if (words := cut_with(segmenter, "".join(saved))) != saved:
                warnings.warn(
                    f"The segmenter {name!r} no longer cuts text as it did when this model was trained, so results may "
                    f"be worse. It gave {'/'.join(saved)} and now gives {'/'.join(words)}. Install the version that "
                    "the model was trained with.",
                    stacklevel=2,
                )
                return


def names_file(segmenter: Any) -> bool:
    """A file in the working folder does not hide a segmenter of the same name."""
    is_known = segmenter in known_segmenters() | BUNDLED_LEXICONS
    return not is_known and (source_name(segmenter) != segmenter or Path(segmenter).is_file())
