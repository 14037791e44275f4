"""Unpacks a zip or tar archive, within limits and never outside its folder."""

import re
import tarfile
import zipfile
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from .text_files import InputError, TextFile

MAX_UNPACKED_BYTES = 10_000_000_000
MAX_MEMBERS = 500_000
_NAME_IS_UTF8 = 0x800
_ARCHIVE = re.compile(r"\.(zip|tgz|tbz2?|txz|7z|rar|tar(\.(gz|bz2|xz|zst))?)$", re.IGNORECASE)


def is_archive(name: str) -> bool:
    return bool(_ARCHIVE.search(name))


def unpack(archive: Path, folder: Path) -> None:
    """Each member's size is counted before it is written, and neither format yields more than it declares."""
    if archive.suffix.lower() in (".7z", ".rar"):
        raise InputError(archive, None, "is neither zip nor tar. Unpack it, and name the folder.")
    size = count = 0

    def admit(name: str, its_size: int) -> None:
        nonlocal size, count
        size, count = size + its_size, count + 1
        if size > MAX_UNPACKED_BYTES or count > MAX_MEMBERS:
            limits = f"{MAX_UNPACKED_BYTES:,} bytes or {MAX_MEMBERS:,} files"
            raise InputError(archive, None, f"holds over the limit of {limits}. Unpack it, and name the folder.")
        if (path := PureWindowsPath(name)).root or ".." in path.parts:  # It knows both kinds of slash.
            raise InputError(archive, None, f"holds {name!r}, which points outside the archive.")

    try:
        if archive.suffix.lower() == ".zip":
            with zipfile.ZipFile(archive) as zipped:
                for info in zipped.infolist():
                    info.filename = _member_name(info)
                    admit(info.filename, info.file_size)
                zipped.extractall(folder, zipped.infolist())
        else:
            with TextFile(archive).open_bytes() as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
                for member in tar:
                    admit(member.name, member.size)
                    tar.extract(member, folder, filter="data")
                while padding := stream.read(1 << 20):  # A compression's checksum comes last.
                    admit("", len(padding))
    except InputError:
        raise
    except Exception as error:  # Those of the formats, their compressions and the disk share no narrower class.
        raise InputError(archive, None, f"cannot be unpacked ({error}).") from error


def _member_name(info: zipfile.ZipInfo) -> str:
    """macOS and Chinese Windows do not mark their encoding of names, which can tell a train set from a test set."""
    name = info.filename
    for encoding in () if info.flag_bits & _NAME_IS_UTF8 else ("utf-8", "gb18030"):
        with suppress(UnicodeError):
            name = name.encode("cp437").decode(encoding)
            break
    return name.replace("\\", "/")  # As PowerShell writes folders
