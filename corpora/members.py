"""Chooses, by their names, which of a folder's files or a workbook's sheets are the data."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from .text_files import InputError, content_name

_SPLIT_WORDS = {
    "train": re.compile(r"train(ing)?(set|data)?|训练(集|数据)?"),
    "dev": re.compile(r"(dev|devel|development|val|valid|validation)(set|data)?|testa|(验证|开发)(集|数据)?"),
    "test": re.compile(r"test(ing)?(set|data)?|testb|测试(集|数据)?"),
}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_A-Za-z]+")
_SYSTEM_FILE = re.compile(r"\..*|~\$.*|.*~|__MACOSX|__pycache__|(?i:thumbs\.db|desktop\.ini)", re.DOTALL)
_ABOUT_THE_DATA = re.compile(
    r"(?i:(\d*_?read_?me(\b|_).*|licen[cs]es?|copying|changelog|citation|contributing|makefile|requirements)"
    r"(\.(txt|md|rst|cff))?)|(LICEN[CS]E[-_.].*|NOTICE|AUTHORS|CHANGES|COPYRIGHT|MANIFEST)(\.txt)?"
)
# These could be data, but not beside files that are named for splits.
_BESIDE_SPLITS = re.compile(
    r"(labels?|tags?|classes|class|types|vocab|stats|meta|metadata|config|dataset_infos?|\w+2id|id2\w+)(_\w+)?\.\w+"
)
_NOT_TEXT = {".conf", ".pdf", ".doc", ".docx", ".pptx", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".pyc", ".pkl"}
_NOT_CORPORA = {".md", ".rst", ".html", ".bib", ".log", ".py", ".ipynb", ".sh", ".pl", ".yml", ".yaml", ".toml", ".ini"}
_NAMES_LISTED = 6
_EVERYTHING = "*"


def folder_members(folder: Path) -> list[str]:
    """Its files at any depth, but for hidden ones and those that systems leave. Links are followed, once each."""

    def walk(path: Path) -> Iterator[str]:
        if (real := path.resolve()) not in seen:
            seen.add(real)
            for child in sorted(path.iterdir()):
                if not _SYSTEM_FILE.fullmatch(child.name):
                    yield from walk(child) if child.is_dir() else [child.relative_to(folder).as_posix()]

    seen: set[Path] = set()
    return list(walk(folder))


def common_folder(names: Collection[str]) -> PurePosixPath:
    return PurePosixPath(posixpath.commonpath(map(posixpath.dirname, names)) if names else "")


def data_members(names: Collection[str], *, plain_text: bool) -> list[str]:
    """Without READMEs, licences, code and pictures. Of brat's pairs, the text or else the annotations."""
    others = _NOT_TEXT | ({".ann"} if plain_text else _NOT_CORPORA)
    return [
        name
        for name in (names if plain_text else without_brat_texts(names))
        if content_name(name).suffix not in others and not _ABOUT_THE_DATA.fullmatch(PurePosixPath(name).name)
    ]


def without_brat_texts(names: Collection[str]) -> list[str]:
    """brat's `x.txt` is read through `x.ann`, and its `.conf` files hold no data."""
    texts = {name.removesuffix(".ann") + ".txt" for name in names if name.endswith(".ann")}
    return [name for name in names if not (texts and (name in texts or name.endswith(".conf")))]


def choose_members(names: Sequence[str], choice: str, split: str, container: str) -> list[str]:
    """Those that `choice` asks for, and of them those of `split`, where they are named for splits.

    Args:
        choice: Names, folders, patterns and splits between colons. Each narrows the last. A split or `*` settles it.
        container: What messages call the folder or workbook.
    """
    for step in filter(None, choice.split(":")):
        if not (narrowed := _narrowed(names, step)):
            raise InputError(container, None, f"has no {step!r}. It has {listed(names)}.")
        names, container = narrowed, f"{container}:{step}"
        if step == _EVERYTHING or _split_of_word(step):
            return names
    if not names:
        raise InputError(container, None, "holds no data.")
    return list(names) if len(names) == 1 else _of_split(names, _split_of_word(split) or split, container)


def check_one_format(names: Sequence[str], container: str) -> None:
    """`a.conll` beside `a.json` is one corpus in two forms, or a text beside its annotations."""
    if any(name.endswith(".ann") for name in names) and (bare := [name for name in names if name.endswith(".txt")]):
        advice = f"Add empty ones if there are no entities, or leave these texts out with '{container}:*.ann'"
        raise InputError(container, None, f"has no .ann file for {listed(bare)}. {advice}.")
    first_with_stem: dict[tuple[PurePosixPath, str], str] = {}
    for name in names:
        if (content := content_name(name)).suffix[1:].isalpha() and not _split_of_word(content.suffix[1:]):
            other = first_with_stem.setdefault((PurePosixPath(name).parent, content.stem), name)
            if other != name:
                advice = (
                    f"Choose a kind, as in '{container}:*{PurePosixPath(other).suffix}', or all with '{container}:*'"
                )
                raise InputError(container, None, f"has {other} and {name}, which may be the same data. {advice}.")


def listed(names: Iterable[str], limit: int = _NAMES_LISTED) -> str:
    names = list(names)
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return (", ".join(names[:limit]) or "nothing") + more


def _narrowed(names: Sequence[str], step: str) -> list[str]:
    if step in names:
        return [step]
    if (split := _split_of_word(step)) and (found := _by_split(names).get(split)):
        return found
    path = step.strip("/")
    patterns = [pattern for start in (path, f"*/{path}") for pattern in (start, f"{start}/*")]
    return [name for name in names if any(fnmatchcase(name, pattern) for pattern in patterns)]


def _of_split(names: Sequence[str], split: str, container: str) -> list[str]:
    def unclear(cause: str, example: str) -> InputError:
        return InputError(
            container, None, f"{cause}. Choose, as in '{container}:{example}', or take all with '{container}:*'."
        )

    splits = _by_split(names)
    unnamed = splits.pop("", [])
    if not splits:
        hints = [[name for name in names if re.search(word, name, re.IGNORECASE)] for word in ("train", "test|dev")]
        if len(names) <= _NAMES_LISTED and all(0 < len(found) < len(names) for found in hints):
            raise unclear(f"has {listed(names)}, which may be train and test sets", hints[0][0])
        return unnamed
    if unnamed := [name for name in unnamed if not _BESIDE_SPLITS.fullmatch(content_name(name).name)]:
        named = split if split in splits else next(iter(splits))
        raise unclear(f"has {listed(splits[named])}, named for a split, beside {listed(unnamed)}", named)
    if len(splits) == 1:
        return next(iter(splits.values()))
    if split not in splits:
        raise unclear(f"has no {split} split, but {' and '.join(splits)}", next(iter(splits)))
    if len({_series(name) for name in splits[split]}) > 1:
        advice = f"Choose, as in '{container}:{splits[split][0]}', or take them all with '{container}:{split}'"
        raise InputError(container, None, f"has several {split} sets: {listed(splits[split])}. {advice}.")
    return splits[split]


def _series(name: str) -> tuple[str, ...]:
    """It is the same for the files in a split's folder, and for its numbered shards."""
    *folders, file = name.split("/")
    depth = max((depth for depth, folder in enumerate(folders, 1) if _split_of_name(folder)), default=0)
    return tuple(folders[:depth]) if depth and not _split_of_name(file) else (*folders, re.sub(r"\d+", "", file))


def _by_split(names: Sequence[str]) -> dict[str, list[str]]:
    """A folder that is named just for a split decides, and then the innermost name that has one. `""` is no split."""
    shared = len(common_folder(names).parts)  # A folder around them all tells none apart.
    splits = defaultdict(list)
    for name in names:
        parts = name.split("/")[shared:]
        found = (*map(_split_of_word, parts[:-1]), *map(_split_of_name, reversed(parts)))
        splits[next(filter(None, found), "")].append(name)
    return dict(splits)


def _split_of_name(name: str) -> str | None:
    splits = set(filter(None, map(_split_of_word, _WORD.findall(name))))
    return splits.pop() if len(splits) == 1 else None


def _split_of_word(word: str) -> str | None:
    return next((split for split, words in _SPLIT_WORDS.items() if words.fullmatch(word.lower())), None)
