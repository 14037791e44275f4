"""Shows entities in their text: on a terminal, in a page or in a notebook."""

import html
from collections.abc import Callable, Iterable
from heapq import heapify, heappop, heappush
from typing import Any
from zlib import crc32

Entity = dict[str, Any]

# Styles are inline and backgrounds translucent, so that a result suits any page, light or dark.
_MARK = (
    '<mark style="background: hsl({hue} 80% 55% / 30%); color: inherit; display: inline-block; line-height: 1.5; '
    'border-radius: .3em; padding: 0 .3em">{word}<small style="font-size: .7em; margin-left: .4em">'
    "<b>{label}</b> {score:.2f}</small></mark>"
)
_PARAGRAPH = '<p style="white-space: pre-wrap; line-height: 2.2">{}</p>'
_MAX_TEXTS_SHOWN = 50


def highlighted(text: str, entities: Iterable[Entity], template: str, escape: Callable[[str], str] = str) -> str:
    """An entity in another is marked within it. One that crosses another's end is marked in two parts."""
    waiting = [(entity["start"], -entity["end"], order, entity) for order, entity in enumerate(entities)]
    heapify(waiting)

    def marked(position: int, limit: int) -> str:
        parts = []
        while waiting and waiting[0][0] < limit:
            start, negative_end, order, entity = heappop(waiting)
            if -negative_end > limit:
                heappush(waiting, (limit, negative_end, order, entity))
            label, end = entity["entity_group" if "entity_group" in entity else "entity"], min(-negative_end, limit)
            fields = {"label": escape(label), "score": entity["score"], "hue": crc32(label.encode()) * 47 % 360}
            parts += [escape(text[position:start]), template.format(word=marked(start, end), **fields)]
            position = end
        return "".join(parts) + escape(text[position:limit])

    return marked(0, len(text))


class _Displayed(list[Any]):
    def __reduce__(self) -> tuple[type, tuple[list[Any]]]:
        """It pickles as a plain list, which a process without this code can read."""
        return list, (list(self),)


class Entities(_Displayed):
    """A text's entities: a list that a notebook shows as the text with the entities marked."""

    def __init__(self, entities: Iterable[Entity] = (), text: str = "") -> None:
        super().__init__(entities)
        self.text = text

    def _repr_html_(self) -> str:
        return _PARAGRAPH.format(highlighted(self.text, self, _MARK, html.escape))


class TaggedTexts(_Displayed):
    """A list of `Entities`."""

    def _repr_html_(self) -> str:
        shown, rest = "".join(each._repr_html_() for each in self[:_MAX_TEXTS_SHOWN]), len(self) - _MAX_TEXTS_SHOWN
        return shown + (_PARAGRAPH.format(f"… and {rest:,} more texts") if rest > 0 else "")
