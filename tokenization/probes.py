"""Notices when an installed segmenter no longer cuts text as it did when a tokenizer was made."""

import warnings
from collections.abc import Sequence

from .segmenter_adapters import Segmenter
from .word_boundaries import cut_with

# Names, ambiguous strings, numbers, Latin words, slang and traditional characters.
_SENTENCES = (
    "南京市长江大桥的工程师欧阳晓东毕业于中国科学技术大学。",
    "研究生命起源的和尚未结婚的同事下午去了乌鲁木齐市第三人民医院。",
    "2019年第3季度，该公司iPhone销量同比增长12.5%，约合三万五千台。",
    "这家店的螺蛳粉也太好吃了吧，小姐姐们赶紧来打卡！",
    "國立臺灣大學的學生在圖書館裡討論人工智慧與經濟發展。",
)


def record_probes(segmenter: Segmenter) -> list[list[str]]:
    return [cut_with(segmenter, sentence) for sentence in _SENTENCES]


def check_probes(name: str, segmenter: Segmenter, probes: Sequence[list[str]]) -> None:
    """A warning and no error, since a few moved boundaries need not change a model's results."""
    for saved in probes:
        if (words := cut_with(segmenter, "".join(saved))) != saved:
            warnings.warn(
                f"The segmenter {name!r} no longer cuts text as it did when this model was trained, so results may be "
                f"worse. It gave {'/'.join(saved)} and now gives {'/'.join(words)}. Install the version that the model "
                "was trained with.",
                stacklevel=2,
            )
            return
