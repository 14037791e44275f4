"""The sources of words. Saved code looks here for what was registered with the installed package."""

from .segmenter_registry import registered as registered
