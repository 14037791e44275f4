"""Shows entities in their text: on a terminal, in a page or in a notebook."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from heapq import heapify, heappop, heappush
from html import escape
from typing import Any

from ..configuration.tag_schemes import split_tag
from .type_meanings import MEANINGS

Entity = dict[str, Any]

# Styles are inline and tints translucent, so that a result suits any page, light or dark.
_TINT = "background: oklch({0} / 28%); border-bottom: 2px solid oklch({0}); border-radius: .2em; color: inherit"
_NO_TYPE = ".65 0 0"  # Grey, for the tag O
_LIGHTNESSES, _DISTINCT_HUES = (0.7, 0.52, 0.86), 8
# The word joiner keeps a label on the line of its entity's last character.
_MARK = (
    '<mark title="{label} {score:.2f}" style="{tint}; padding: {padding}em .15em">{word}'
    '<small style="font-size: .62em; font-weight: 600; margin-left: .35em; user-select: none">'
    "&NoBreak;{label}</small></mark>"
)
# The classes keep a notebook from typesetting what lies between two dollar signs.
_PARAGRAPH = (
    '<p class="tex2jax_ignore mathjax_ignore" dir="auto" '
    'style="white-space: pre-wrap; overflow-wrap: anywhere; line-height: 1.8">{}</p>'
)
_LEGEND = (
    '<ul aria-label="Types" style="display: flex; flex-wrap: wrap; gap: .4em 1.2em; list-style: none; padding: 0; '
    'font-size: .85em; overflow-wrap: anywhere">{}</ul>'
)
_LEGEND_ITEM = '<li style="margin: 0"><b style="{tint}; padding: 0 .3em">{name}</b> {meaning}</li>'
_MAX_TEXTS_SHOWN = 50


def highlighted(
    text: str, entities: Iterable[Entity], mark: Callable[..., str], plain: Callable[[str], str] = str
) -> str:
    """The text with `mark(word=, label=, score=)` in the place of each entity, and all its characters through `plain`.

    An entity in another is marked within it. One that crosses another's end is marked in two parts.
    """
    waiting = [(entity["start"], -entity["end"], order, entity) for order, entity in enumerate(entities)]
    heapify(waiting)

    def marked(position: int, limit: int) -> str:
        parts = []
        while waiting and waiting[0][0] < limit:
            start, negative_end, order, entity = heappop(waiting)
            if -negative_end > limit:
                heappush(waiting, (limit, negative_end, order, entity))
            end = min(-negative_end, limit)
            parts.append(plain(text[position:start]))
            parts.append(mark(word=marked(start, end), label=_label(entity), score=entity["score"]))
            position = end
        return "".join(parts) + plain(text[position:limit])

    return marked(0, len(text))


def legend(types: Sequence[str], shown: Iterable[str] | None = None) -> str:
    """HTML that gives the colour of each of a model's `types`, or of those `shown`, and any known meaning."""
    colours = _colours(tuple(types))
    items = "".join(
        _LEGEND_ITEM.format(tint=_TINT.format(colours[name]), name=escape(name), meaning=MEANINGS.get(name.upper(), ""))
        for name in (colours if shown is None else sorted(colours.keys() & set(shown)))
    )
    return items and _LEGEND.format(items)


@lru_cache(maxsize=16)
def _colours(types: tuple[str, ...]) -> dict[str, str]:
    """Hues lie evenly round the OKLCH circle. Where they are too many to tell apart, neighbours differ in lightness."""
    levels = _LIGHTNESSES if len(types) > _DISTINCT_HUES else _LIGHTNESSES[:1]
    return {
        name: f"{levels[place % len(levels)]} .17 {(150 + 360 * place / len(types)) % 360:.1f}"
        for place, name in enumerate(types)
    }


def _label(entity: Entity) -> str:
    return entity["entity_group" if "entity_group" in entity else "entity"]


def _type(label: str, types: Iterable[str]) -> str:
    """A label is a type, or where results are by unit a tag such as `B-PER`."""
    return label if label in types else split_tag(label)[1]


class _Displayed(list[Any]):
    def __reduce__(self) -> tuple[type, tuple[list[Any]]]:
        """It pickles as a plain list, which a process without this code can read."""
        return list, (list(self),)


class Entities(_Displayed):
    """A text's entities: a list that a notebook shows as the text with the entities marked."""

    def __init__(self, entities: Iterable[Entity] = (), text: str = "", types: tuple[str, ...] = ()) -> None:
        """`types` are all that the tagger can give, so that each has the same colour in every text."""
        super().__init__(entities)
        self.text, self.types = text, types

    def legend_html(self) -> str:
        return legend(self.types)

    def text_html(self) -> str:
        colours = _colours(self.types)

        def mark(word: str, label: str, score: float) -> str:
            tint = _TINT.format(colours.get(_type(label, colours), _NO_TYPE))
            padding = 0.2 if "<mark" in word else 0  # It shows around the entities that it holds.
            return _MARK.format(word=word, label=escape(label), score=score, tint=tint, padding=padding)

        return _PARAGRAPH.format(highlighted(self.text, self, mark, escape))

    def _repr_html_(self) -> str:
        return TaggedTexts([self])._repr_html_()


class TaggedTexts(_Displayed):
    """A list of `Entities`."""

    def _repr_html_(self) -> str:
        shown, rest = self[:_MAX_TEXTS_SHOWN], len(self) - _MAX_TEXTS_SHOWN
        types = shown[0].types if shown else ()
        parts = [legend(types, (_type(_label(entity), types) for entities in shown for entity in entities))]
        parts += [entities.text_html() for entities in shown]
        return "".join(parts) + (_PARAGRAPH.format(f"… and {rest:,} more texts") if rest > 0 else "")
