#!/usr/bin/python3
"""Refuses an include or a reference to a symbol that runs from a layer to one above or beside it.

usage: layers.py SOURCE [BUILD]
"""
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# The folders of each tree, lowest first. Those that commas join may not use one another.
ORDER = {
    "agent": "include < platform < publish < thread < intercept < unwind < python < signals"
             " < sampling < calls < async, gpu, memory, counters < wrappers < lifecycle",
    "libstats": "include < base < proc < profile < segment < symbols < decode < outside < analysis"
                " < derive < target < service < view < export < text < html < report",
}
HOOKS = "hooks"  # the agent's one way up

# A file, by its path from the top of the source, uses something of another.
Use = tuple[Path, str, Path]


def folder_of(file: Path) -> str:
    return "platform" if file.parts[1] == "arch" else file.parts[1]


def rank(file: Path) -> int:
    tree, folder = file.parts[0], folder_of(file)
    for position, layer in enumerate(ORDER[tree].split(" < ")):
        if folder in layer.split(", "):
            return position
    sys.exit(f"{file}: {folder} has no place among the layers in scripts/layers.py")


def includes(source: Path, tree: str) -> Iterator[Use]:
    for file in sorted((source / tree).glob("*/**/*.[chS]")):
        rank(file.relative_to(source))
        for name in re.findall(r'^#\s*include ["<](.+)[">]', file.read_text(), re.MULTILINE):
            for header in {file.parent / name, source / tree / name}:
                if header.is_file():
                    yield file.relative_to(source), name, header.resolve().relative_to(source)


def references(source: Path, build: Path, tree: str) -> Iterator[Use]:
    """A prototype can hide a call from the includes, but not from the objects."""
    objects = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(os.path.relpath(build / entry["file"], source))
        if (entry["output"].startswith(tree + "/") and file.parts[0] == tree
                and (build / entry["output"]).exists()):
            objects[entry["output"]] = file
    if not objects:
        return
    symbols = subprocess.check_output(["nm", "-APg", *objects], cwd=build, text=True)
    defined, used = {}, []
    for output, name, kind, *_ in map(str.split, symbols.splitlines()):
        file = objects[output.rstrip(":")]
        if kind not in "Uwv":
            defined[name] = file
        elif file.parts[1] != "arch":  # its assembly is the first half of wrappers far above
            used.append((file, name))
    yield from ((file, name, defined[name]) for file, name in used
                if name in defined and name != HOOKS)


def main() -> int:
    source, *builds = (Path(argument).resolve() for argument in sys.argv[1:])
    uses = [use for tree in ORDER for use in includes(source, tree)]
    uses += [use for tree in ORDER for build in builds for use in references(source, build, tree)]
    faults = [f"{user}: uses {name}, but {owner.parts[1]}/ is not below {user.parts[1]}/"
              for user, name, owner in uses
              if rank(owner) >= rank(user) and folder_of(owner) != folder_of(user)]
    print(*faults, sep="\n", end="\n" if faults else "", file=sys.stderr)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
