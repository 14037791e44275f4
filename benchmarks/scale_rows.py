"""How tagging grows with its input, and how input past the limits is refused."""

import gzip
import sys

from bench import Bench
from inference_rows import flair_tagger

from charword.corpora.text_files import MAX_CORPUS_CHARACTERS, MAX_LINE_CHARACTERS

_CHARWORD = [sys.executable, "-m", "charword"]


def scale(bench: Bench) -> None:
    tag = [*_CHARWORD, "tag", "--model", flair_tagger(bench, 512)[1], "--precision", "int8", "--format", "jsonl"]
    shards = sorted((bench.data / "lm_en_1bw_heldout").glob("*.gz"))[:13]
    text = "".join(gzip.decompress(shard.read_bytes()).decode() for shard in shards)
    for shape, content in (("many lines", text), ("one line", text.replace("\n", " "))):
        for megabytes in (1, 10):
            name = f"{shape} {megabytes}"
            (bench.folder / name).write_text(content[: megabytes * 10**6], "utf-8")
            result = bench.command(*tag, "--input", name, "--output", f"{name}.jsonl")
            print(
                f"Tagging {megabytes} MB as {shape}: {result['seconds']:.1f} s, {result['megabytes']:.0f} MB",
                flush=True,
            )

    for what, limit, command in (
        ("line", MAX_LINE_CHARACTERS, [*tag, "--input"]),
        ("corpus", MAX_CORPUS_CHARACTERS, [*_CHARWORD, "inspect"]),
    ):
        with gzip.open(bench.folder / "large.gz", "wb", compresslevel=1) as file:
            file.writelines(b"a O " * 250_000 for _ in range(2 * limit // 10**6))
        result = bench.command(*command, "large.gz", expected_status=2)
        print(
            f"Refusing a {what} of twice the limit: {result['seconds']:.1f} s, {result['megabytes']:.0f} MB", flush=True
        )
