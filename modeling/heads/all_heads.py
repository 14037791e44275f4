"""Each line registers a head, and has it saved with models."""

from .head import Head
from .nested_head import NestedHead
from .tag_head import TagHead
