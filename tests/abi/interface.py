"""The C interface of a source tree, and what keeps one from taking the place of another."""
import re
import shutil
import tarfile
from pathlib import Path
from xml.etree import ElementTree

from harness import SOURCE, need, run

RELEASES = sorted(Path(__file__).with_name("releases").glob("*.tar.gz"))
INCLUDES = ["libstats/include", "agent/include", "include_internal"]


class Interface:
    """The public headers under `root`, which is laid out as the repository is."""

    def __init__(self, root):
        self.root = root
        self.flags = [f"-I{root / folder}" for folder in INCLUDES]
        self.headers = sorted(root.glob("*/include/ais-stats/*.h"))
        self.headers.append(root / "include_internal/hipfile-stats.h")

    @classmethod
    def released(cls, archive, folder):
        with tarfile.open(archive) as files:
            files.extractall(folder)
        return cls(folder)

    @classmethod
    def copy_of_today(cls, folder):
        for include in INCLUDES:
            shutil.copytree(SOURCE / include, folder / include)
        return cls(folder)

    def edit(self, pattern, replacement):
        """Changes the one header that matches."""
        header, = [path for path in self.headers if re.search(pattern, path.read_text(), re.S)]
        header.write_text(re.sub(pattern, replacement, header.read_text(), count=1, flags=re.S))

    def append(self, struct, member):
        self.edit(rf"(\nstruct {struct} {{.*?\n)}};", rf"\1    {member};\n}};")

    def find(self, pattern):
        code = re.sub(r"/\*.*?\*/", "", "".join(map(Path.read_text, self.headers)), flags=re.S)
        return sorted(set(re.findall(pattern, code, re.M)))

    def functions(self, prefix):
        return self.find(rf"^(?:{prefix})\s[^;(]*?(\w+)\(")

    def stub_library(self, folder):
        """A library with this tree's symbols and versions, to link a client as it was linked."""
        source = "".join(f"void {name}(void) {{}}\n" for name in self.functions(r"\w+_API"))
        library = folder / "libais-stats.so"
        run(need("cc"), "-shared", "-fPIC", "-xc", "-", "-o", library,
            f"-Wl,-soname,libais-stats.so.0,--version-script={self.root}/libstats/libais-stats.map",
            input=source, text=True, check=True)
        return library


def probe(interface):
    """C source with a variable for every name. Rows pass as `void *`, so no function shows them."""
    functions = interface.functions(r"\w+_API|AIS_IN_AGENT|static")
    enumerators = re.findall(r"(\w+)[^,]*", ",".join(interface.find(r"enum[\w ]*{([^}]*)}")))
    constants = enumerators + interface.find(r"#define (AIS_\w+) (?:\d|UINT)")
    return "\n".join([
        *(f"#include <{header.relative_to(interface.root)}>" for header in interface.headers),
        *(f"__typeof__({name}) *function_{name};" for name in functions),
        *(f"{tag} *{tag.replace(' ', '_')};" for tag in interface.find(r"((?:struct|enum) \w+) {")),
        *(f"enum is_{name} {{ value_of_{name} = {name} }} constant_{name};" for name in constants)])


def describe(interface, source, output):
    """abidw's description of the probe, built with the headers of `interface`."""
    library = output.with_suffix(".so")
    built = run(need("cc"), "-g", "-shared", "-fPIC", f"-I{interface.root}", *interface.flags,
                "-xc", "-", "-o", library, input=source, text=True)
    if built.returncode:
        raise LookupError(built.stderr)
    run(need("abidw"), "--no-show-locs", "--out-file", output, library, check=True)
    return ElementTree.parse(output)


def cut_growth(old, new, fixed):
    """
    Removes from `new` what may be added. abidiff's own suppressions would excuse every change to a
    struct that has also grown.
    """
    enumerators = {node.get("name") for node in old.iter("enumerator")}
    for enum in new.iter("enum-decl"):
        enum[:] = [node for node in enum
                   if node.tag != "enumerator" or node.get("name") in enumerators]
    structs = {node.get("name"): node for node in old.iter("class-decl") if len(node)}
    for struct in new.iter("class-decl"):
        before = structs.get(struct.get("name"))
        if before is None or struct.get("name") in fixed:
            continue
        size = int(before.get("size-in-bits"))
        # What an old caller leaves in the padding at the end is within its `size`, and is not zero.
        sized = before[0][0].get("name") == "size"
        end = size if sized else int(before[-1].get("layout-offset-in-bits")) + 1
        struct[:] = [member for member in struct if int(member.get("layout-offset-in-bits")) < end]
        struct.set("size-in-bits", str(min(size, int(struct.get("size-in-bits")))))


def breaks(release, later, folder):
    """In words, how `later` breaks a program that was written for `release`; else ""."""
    source = probe(release)
    old = describe(release, source, folder / "old.xml")
    try:
        new = describe(later, source, folder / "new.xml")
    except LookupError as missing:
        return str(missing)
    used_by_value = release.find(r"struct (\w+) \w")
    cut_growth(old, new, fixed={*used_by_value, "ais_metric"})
    new.write(folder / "new.xml")
    result = run(need("abidiff"), "--harmless", folder / "old.xml", folder / "new.xml", text=True)
    assert not result.returncode & 3, result.stderr  # the bits of its own failures
    return result.stdout if result.returncode else ""
