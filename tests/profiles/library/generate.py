"""Writes data.mdb, a library of rules as Zed stores it, and edited.mdb, with LMDB itself.

usage: pip install lmdb && python3 generate.py
"""

import json
import tempfile
from pathlib import Path
from uuid import UUID

import lmdb

# Title, whether it is a default rule, and body.
RULES: list[tuple[str | None, bool, str]] = [
    ("Tone", True, "\n  Be brief.\r\nBe kind.\n\n"),
    ("Language", True, "Answer in German."),
    (None, True, "Always, without a title."),
    ("Q&A: review!", False, "Review the diff.\n"),
    ("Deploy", False, "Deploy, first."),
    ("deploy", False, "Deploy, second."),
    ("日本語", False, "丁寧に。"),
    (None, False, "On request, without a title."),
    ("x" * 70, False, "Long, first."),
    ("x" * 71, False, "Long, second. " * 400),
]


def encode(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()


def main() -> None:
    keys: list[object] = [{"kind": "User", "uuid": str(UUID(int=n))} for n in range(len(RULES))]
    keys.append({"kind": "BuiltIn", "CommitMessage": None})
    rules = [*RULES, ("Commit message", False, "Use the imperative.")]
    with tempfile.TemporaryDirectory() as folder:
        with lmdb.open(folder, max_dbs=4) as library:
            metadata, bodies = (
                library.open_db(b"metadata.v2"),
                library.open_db(b"bodies.v2"),
            )
            with library.begin(write=True) as writing:
                for key, (title, default, body) in zip(keys, rules, strict=True):
                    saved_at = "2025-01-02T03:04:05Z"
                    entry = {
                        "id": key,
                        "title": title,
                        "default": default,
                        "saved_at": saved_at,
                    }
                    writing.put(encode(key), encode(entry), db=metadata)
                    writing.put(encode(key), body.encode(), db=bodies)
        Path(__file__).with_name("data.mdb").write_bytes(Path(folder, "data.mdb").read_bytes())


def write_edited() -> None:
    """A tree with a branch page, a value on pages of its own, and the pages of an older commit."""
    keys = [b"%02d" % number for number in range(60)]
    with tempfile.TemporaryDirectory() as folder:
        with lmdb.open(folder, max_dbs=4) as library:
            library.open_db(b"empty")
            numbers = library.open_db(b"numbers")
            with library.begin(db=numbers, write=True) as writing:
                for key in keys:
                    writing.put(key, key * 80)
            with library.begin(db=numbers, write=True) as writing:
                writing.put(b"07", b"07" * 4000)
                for key in keys[::3]:
                    writing.delete(key)
        Path(__file__).with_name("edited.mdb").write_bytes(Path(folder, "data.mdb").read_bytes())


if __name__ == "__main__":
    main()
    write_edited()
