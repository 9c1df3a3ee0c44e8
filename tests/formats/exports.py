"""Running ais-stats on a made-up profile."""
import json

from harness import AIS_STATS, run


def output(*arguments):
    result = run(AIS_STATS, *arguments)
    assert (result.returncode, result.stderr) == (0, b"")
    return result.stdout


def export(profile, folder, form, *options):
    return output("--format", form, *options, "--read", profile.save(folder / "input.rprof"))


def as_json(profile, folder, *options):
    return json.loads(export(profile, folder, "json", *options))
