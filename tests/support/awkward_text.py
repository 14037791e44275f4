"""Random texts made of what trips up offsets and layout."""

from hypothesis import strategies as st

_PIECES = [
    *("Anna", "Anna Lund", "New York", "Oslo", "Zoe\u0308", "e\u0301", "left", "U.S.", "Baden-", "2023", "it's"),
    *(
        "and then, as we had all agreed to do, we went with",
        "王芳",
        "北京大学",
        "𠮷",
        "，我们今天下午一起去了学校旁边的",
    ),
    *("Москва", "東京に行きました", "\ud800", "\x00", "\u200b", "\ufeff", "\u0301", "ﬁ", "İ"),
    *(" ", " ", "   ", "\n", "\n", "\r\n", "\n> ", "\n\n", "\t", "\u3000", "\u2028", "|", ". ", "。", ",", ": "),
    *("🎉", "👩\u200d🔬", "**", "_", "²", "™", "[1]", "<b>", "anna@example.org", "https://example.org/Oslo"),
]
AWKWARD_TEXTS = st.lists(st.sampled_from(_PIECES), max_size=25).map("".join)


def assert_indexes(text, entities):
    """In order, without overlaps, and with no white space at their edges."""
    position = 0
    for entity in entities:
        assert position <= entity["start"] < entity["end"] <= len(text)
        assert entity["word"] == text[entity["start"] : entity["end"]] == entity["word"].strip()
        position = entity["end"]
