"""What a file's first bytes say about its encoding. A guess only ever goes into a message."""

import codecs
import re

SAMPLE_BYTES = 1 << 20
UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
# UTF-32's mark begins with UTF-16's, so it comes first.
_MARKS = {
    "utf-8": (codecs.BOM_UTF8,),
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "gb18030": ("\ufeff".encode("gb18030"),),
}
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


def marked_encoding(sample: bytes) -> str | None:
    return next((name for name, marks in _MARKS.items() if sample.startswith(marks)), None)


def is_utf8(sample: bytes) -> bool:
    """The sample may end in the middle of a character."""
    return not UNDECODED_BYTE.search(codecs.utf_8_decode(sample, "surrogateescape", len(sample) < SAMPLE_BYTES)[0])


def advice(sample: bytes, around_fault: bytes) -> str:
    """What to do about a file that is not valid UTF-8, given its first bytes and those where it failed."""
    import chardet

    if is_utf8(sample):
        sample += around_fault
    text = sample.decode(errors="surrogateescape")
    if len(_NOT_ASCII.findall(text)) >= 2 * len(UNDECODED_BYTE.findall(text)):
        return "Other characters are, and any other --encoding would garble them, so mend this line."
    telling = b"\n".join(line for line in sample.splitlines() if not line.isascii())
    if likely := chardet.detect(telling, encoding_era=chardet.EncodingEra.MODERN_WEB)["encoding"]:
        return f"Name the file's encoding, which is likely --encoding {likely.lower()}."
    return "If the file is text, name its encoding with --encoding."
