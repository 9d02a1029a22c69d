"""What the tests of `sounder tune` share."""

import hashlib
import json
from pathlib import Path
from typing import Any, Optional, Sequence

import harness
from harness import Word


def command(folder: Path, space: Optional[str], words: Sequence[Word],
            *options: Word) -> list[Word]:
    if space is not None:
        (folder / "space.yaml").write_bytes(space.encode())
        options = ("--space", "space.yaml", *options)
    return [harness.SOUNDER, "tune", "--json", "result.json", *options, "--", *words]


def tune(folder: Path, space: Optional[str], words: Sequence[Word], *options: Word,
         prefix: Sequence[Word] = (), **keywords: Any) -> harness.Result:
    report = folder / "result.json"
    report.unlink(missing_ok=True)
    result = harness.run([*prefix, *command(folder, space, words, *options)], folder, **keywords)
    result.json = json.loads(report.read_text()) if report.exists() else None
    return result


def checksums(folder: Path) -> dict[str, tuple[Any, ...]]:
    """Of all below the folder: the mode and owner, and for a file its time and content."""
    found: dict[str, tuple[Any, ...]] = {}
    for path in folder.rglob("*"):
        status = path.lstat()
        content = (path.readlink() if path.is_symlink() else None if path.is_dir()
                   else (status.st_mtime_ns, hashlib.sha256(path.read_bytes()).hexdigest()))
        found[str(path)] = (status.st_mode, status.st_uid, status.st_gid, content)
    return found


def outcomes(result: harness.Result, name: str) -> dict[str, set[str]]:
    """How the trials with each value of a parameter ended."""
    found: dict[str, set[str]] = {}
    for trial in result.json["trials"]:
        found.setdefault(trial["setting"].get(name), set()).add(trial["status"])
    return found
