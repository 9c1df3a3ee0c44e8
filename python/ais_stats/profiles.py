"""A profile's tables as rows, and its reports. The command does the reading."""
from __future__ import annotations

import functools
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any, Dict, Iterator, Union

if TYPE_CHECKING:
    import pandas

Row = Dict[str, Any]
FileName = Union[str, "os.PathLike[str]"]
Option = Union[str, float, Path]


class Error(RuntimeError):
    """The command is missing, or has refused. The message is its own."""


def command() -> str:
    path = shutil.which("ais-stats")
    if not path:
        raise Error("the command ais-stats is not in PATH")
    return path


def unmeasured_environment() -> dict[str, str]:
    """The reader is no part of the program's work."""
    return {**os.environ, "AIS_STATS_LEVEL": "0"}


def _run(*arguments: Option) -> bytes:
    result = subprocess.run([command(), *map(str, arguments)], stdin=subprocess.DEVNULL,
                            capture_output=True, env=unmeasured_environment())
    if result.returncode:
        raise Error(os.fsdecode(result.stderr).strip() or f"status {result.returncode}")
    return result.stdout


def _flattened(row: Row, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in row.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}_")
        else:
            yield prefix + key, value


def _column(values: list[Any]) -> pandas.Series:
    import pandas

    if {type(value) for value in values} - {type(None)} != {int}:
        return pandas.Series(values)
    # Given a None among them, pandas would take the integers through floats.
    known = [value or 0 for value in values]
    column = pandas.Series(known, dtype="Int64" if max(known) < 1 << 63 else "UInt64")
    column[[value is None for value in values]] = pandas.NA
    return column


class Profile:
    """What load() returns, and what profile() fills in when its block ends."""

    def __init__(self) -> None:
        self._saved = b""

    def _read(self, *options: Option) -> bytes:
        if not self._saved:
            raise Error("there is no profile until its block has ended")
        with tempfile.NamedTemporaryFile(suffix=".rprof") as file:
            Path(file.name).write_bytes(self._saved)
            return _run(*options, "--read", file.name)

    @functools.cached_property
    def json(self) -> Row:
        """The whole JSON report."""
        report: Row = json.loads(self._read("--format", "json"))
        return report

    @property
    def tables(self) -> list[str]:
        return [name for name, value in self.json.items() if isinstance(value, (list, dict))]

    def rows(self, table: str) -> list[Row]:
        """Rows that all have the same keys, with `_` for nesting, as in `read_bytes`."""
        if table not in self.tables:
            raise KeyError(f"no table {table!r}; there are {', '.join(self.tables)}")
        nested = self.json[table]
        flat = [dict(_flattened(row)) for row in (nested if isinstance(nested, list) else [nested])]
        blank = dict.fromkeys(key for row in flat for key in row)
        return [{**blank, **row} for row in flat]

    def frame(self, table: str) -> pandas.DataFrame:
        """The rows as a DataFrame. A column of integers stays one, also where some are unknown."""
        import pandas

        rows = self.rows(table)
        return pandas.DataFrame({key: _column([row[key] for row in rows])
                                 for key in (rows[0] if rows else ())})

    def report(self, *options: Option) -> str:
        """The text report, shaped by the command's options: report("--top", 20)."""
        return self._read("--color", "never", *options).decode()

    def save(self, path: FileName, *options: Option) -> None:
        """Writes the format that the extension names, such as .html or .rprof."""
        self._read("-o", os.fspath(path).replace("%", "%%"), *options)

    def __str__(self) -> str:
        return self.report()

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        """A notebook shows the report of a cell's last value."""
        printer.text(self.report() if self._saved else repr(self))


def load(path: FileName, *others: FileName) -> Profile:
    """Reads saved profiles or segments, and merges them."""
    loaded = Profile()
    files = [os.path.abspath(file) for file in (path, *others)]
    loaded._saved = _run("--format", "rprof", "--read", *files)
    return loaded
