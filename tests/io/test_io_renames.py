"""A file is listed under a path that led to it when it was opened, whatever was renamed before."""
import pytest

from harness import PYTHON, report
from traced import reported, under

# The loop uses up whatever the agent allows itself for making sure.
SCRIPT = """if True:
    import os, sys
    base, renamer, old, new = sys.argv[1:]
    top = os.getcwd()
    asked, ask = os.pipe()
    answered, answer = os.pipe()
    if renamer == "other" and not os.fork():
        os.read(asked, 1)
        os.rename(old, new)
        os._exit(os.write(answer, b"."))
    directory = None if base == "cwd" else os.open(base, os.O_RDONLY)
    os.chdir("outer/inner" if base == "cwd" else ".")
    os.write(os.open("before", os.O_WRONLY | os.O_CREAT, dir_fd=directory), b"1")
    for _ in range(2000):
        os.stat("before", dir_fd=directory)
    if renamer == "other":
        os.write(ask, b".")
        os.read(answered, 1)
    else:
        os.rename(f"{top}/{old}", f"{top}/{new}")
    os.write(os.open("after", os.O_WRONLY | os.O_CREAT, dir_fd=directory), b"22")"""


@pytest.mark.parametrize("renamer", ["itself", "other"])
@pytest.mark.parametrize("base, old, new, before, after", [
    ("cwd", "outer/inner", "outer/new", "outer/inner", "outer/new"),
    ("cwd", "outer", "new", "outer/inner", "new/inner"),
    ("outer/inner", "outer/inner", "outer/new", "outer/inner", "outer/new"),
    ("outer/inner", "outer", "new", "outer/inner", "new/inner"),
    ("link", "outer", "new", "link", "new/inner"),
    ("link", "spare", "new", "link", "link"),
])
def test_an_open_after_a_rename(renamer, base, old, new, before, after, tmp_path):
    (tmp_path / "outer/inner").mkdir(parents=True)
    (tmp_path / "spare").mkdir()
    (tmp_path / "link").symlink_to("outer/inner")
    profile = report(PYTHON, "-ISc", SCRIPT, base, renamer, old, new, cwd=tmp_path)
    assert under(tmp_path, reported(profile)) == {
        (f"{before}/before", "write"): 1, (f"{after}/after", "write"): 2}
    assert renamer == "other" or "directory-moved" not in profile.ids("gaps")


@pytest.mark.parametrize("change", ["os.chdir(f'../{name}')", "os.fchdir(folders[name])"])
def test_a_working_directory_that_changes_at_every_call(change, tmp_path):
    script = f"""if True:
        import os
        folders = {{name: os.open(f"../{{name}}", os.O_RDONLY) for name in "ab"}}
        for name in "aab" * 1000:
            {change}
            fd = os.open("log", os.O_WRONLY | os.O_CREAT)
            os.write(fd, b".")
            os.close(fd)"""
    for name in "ab":
        (tmp_path / name).mkdir()
    profile = report(PYTHON, "-ISc", script, cwd=tmp_path / "a")
    assert under(tmp_path, reported(profile)) == {
        ("a/log", "write"): 2000, ("b/log", "write"): 1000}
    assert "directory-moved" not in profile.ids("gaps")
