"""Which function of another library a call instruction names."""
import re

import pytest

import harness
from folded import succeed

SOURCE = """void first(void), second(void), (*pointer)(void);
__attribute__((noinline)) static void own(void) { pointer(); pointer(); }
int caller(void) { first(); own(); pointer(); second(); return 1; }
"""


@pytest.mark.parametrize("flags", [
    ["--target=x86_64-linux-gnu"],
    ["--target=x86_64-linux-gnu", "-fno-plt"],
    ["--target=x86_64-linux-gnu", "-fcf-protection"],
    ["--target=aarch64-linux-gnu"],
    ["--target=aarch64-linux-gnu", "-mbranch-protection=bti"],
], ids=" ".join)
def test_only_calls_into_other_libraries_are_named(tmp_path, flags):
    library = tmp_path / "library.so"
    succeed(harness.need("clang"), *flags, "-O2", "-fPIC", "-shared", "-nostdlib", "-fuse-ld=lld",
            "-xc", "-", "-o", library, input=SOURCE)
    start, size = re.search(r"(\S+) +(\d+) FUNC .* caller",
                            succeed("readelf", "-sW", library)).groups()
    addresses = "".join(f"{int(start, 16) + offset:x}\n" for offset in range(int(size)))
    names = succeed(harness.built("stacks/resolver"), "calls", library, input=addresses)
    assert names.split() == ["first", "second"]
