"""Does random I/O from a seed, and prints what a report should say of each file.

Positions are the kernel's, asked for by a call that the agent does not count.
"""
import collections
import json
import os
import random
import sys

chance = random.Random(int(sys.argv[1]))
expected = collections.defaultdict(collections.Counter)
descriptors = {}


class Opening:
    """What the duplicates of a descriptor share."""

    def __init__(self, path):
        self.path = path
        self.end = 0


def position(fd):
    with open(f"/proc/self/fdinfo/{fd}") as info:
        return int(info.readline().split()[1])


def open_one():
    path = os.path.abspath(f"file{chance.randrange(6)}")
    spelling = chance.choice([path, f".//{os.path.basename(path)}", f"inner/../{path[-5:]}"])
    fd = os.open(spelling, os.O_RDWR | os.O_CREAT)
    descriptors[fd] = {"opening": Opening(path), "positioned_end": 0}
    expected[path]["open"] += 1


def close_one(fd):
    os.close(fd)
    expected[descriptors.pop(fd)["opening"].path]["close"] += 1


def duplicate(fd):
    onto = chance.choice([None, *descriptors])
    if onto != fd:
        copy = os.dup(fd) if onto is None else os.dup2(fd, onto)
        descriptors[copy] = {"opening": descriptors[fd]["opening"], "positioned_end": 0}


def some_length():
    return chance.choice([4096, 8192, chance.randrange(1, 9000)])


def seek(fd):
    os.lseek(fd, chance.choice([0, position(fd), some_length()]), os.SEEK_SET)
    expected[descriptors[fd]["opening"].path]["seek"] += 1


def transfer(fd):
    state, length = descriptors[fd], some_length()
    direction = chance.choice(["read", "write"])
    if chance.random() < 0.5:
        start, last_end = position(fd), state["opening"].end
        moved = len(os.read(fd, length)) if direction == "read" else os.write(fd, bytes(length))
        state["opening"].end = start + moved
    else:
        last_end = state["positioned_end"]
        start = chance.choice([last_end, last_end, 0, some_length()])
        moved = (len(os.pread(fd, length, start)) if direction == "read"
                 else os.pwrite(fd, bytes(length), start))
        state["positioned_end"] = start + moved
    expected[state["opening"].path].update({
        f"{direction}.ops": 1,
        f"{direction}.bytes": moved,
        f"{direction}.sequential": start == last_end,
        f"{direction}.unaligned": bool(moved and (start % 4096 or length % 4096)),
    })


os.mkdir("inner")
for _ in range(4000):
    if not descriptors or (len(descriptors) < 20 and chance.random() < 0.04):
        open_one()
    else:
        step, = chance.choices([transfer, seek, duplicate, close_one], [85, 8, 2, 5])
        step(chance.choice(list(descriptors)))
print(json.dumps({path: +counts for path, counts in expected.items()}))
