"""What saved tokenizers, pipelines and models agree on, across releases."""

from enum import IntEnum

FORMAT_VERSION = 2
IGNORED_LABEL = -100
RULED_OUT_LOGIT = -1e4


class TokenRole(IntEnum):
    """The values of the `token_roles` input, which tells a model where the *units* that get a tag or a vector begin.

    A unit is a character in Chinese and a word elsewhere. It is the same for raw and for pre-split text.
    """

    NONE = 0
    """Padding or a special token."""
    WORD = 1
    """Begins a unit, and a word: `labels` belong here."""
    UNIT = 2
    """Begins a further unit of a pre-split word. Left unlabelled, it learns to continue that word's tag."""
    PIECE = 3
    """Continues a unit."""
    GAP = 4
    """Separates two units."""


def check_format_version(version: int) -> None:
    if version > FORMAT_VERSION:
        raise ValueError(
            f"This model is saved in format {version}, and this charword reads formats up to {FORMAT_VERSION}. "
            "Upgrade charword to open it."
        )
