#!/usr/bin/python3
"""One epoch of a PyTorch DataLoader over many small images. See docs/guides/slow.md.

    train.py --make DIRECTORY     write the images, and the same pixels packed into one file
    train.py DIRECTORY            load them one by one
    train.py --packed DIRECTORY   load them from the packed file
"""
import argparse
import io
import os
from pathlib import Path

import numpy
import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset

SIDE = 64
PIXEL_BYTES = SIDE * SIDE * 3
Item = tuple[torch.Tensor, int]  # the pixels, and the bytes that were read for them


class Images(Dataset[Item]):
    def __init__(self, root: Path) -> None:
        self.paths = sorted(str(path) for path in root.glob("images/*/*.png"))

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> Item:
        with open(self.paths[index], "rb") as file:
            data = file.read()
        pixels = numpy.array(Image.open(io.BytesIO(data)))
        return torch.from_numpy(pixels), len(data)


class PackedImages(Dataset[Item]):
    def __init__(self, root: Path) -> None:
        self.path = root / "pixels.bin"
        self.file: io.BufferedReader | None = None

    def __len__(self) -> int:
        return self.path.stat().st_size // PIXEL_BYTES

    def __getitem__(self, index: int) -> Item:
        self.file = self.file or open(self.path, "rb")  # once in each worker
        data = bytearray(os.pread(self.file.fileno(), PIXEL_BYTES, index * PIXEL_BYTES))
        return torch.frombuffer(data, dtype=torch.uint8).view(SIDE, SIDE, 3), len(data)


def make(root: Path, count: int) -> None:
    noise = numpy.random.default_rng(0)
    root.mkdir(parents=True, exist_ok=True)
    with open(root / "pixels.bin", "wb") as packed:
        for index in range(count):
            pixels = noise.integers(0, 16, (SIDE, SIDE, 3), dtype=numpy.uint8)
            folder = root / f"images/class-{index % 10}"
            folder.mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(folder / f"{index}.png", compress_level=1)
            packed.write(pixels.tobytes())


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("root", type=Path)
    parser.add_argument("--make", action="store_true")
    parser.add_argument("--images", type=int, default=10000)
    parser.add_argument("--packed", action="store_true")
    parser.add_argument("--start", choices=("fork", "spawn"), default="fork")
    options = parser.parse_args()
    if options.make:
        make(options.root, options.images)
        return

    dataset = PackedImages(options.root) if options.packed else Images(options.root)
    loader = DataLoader(dataset, 128, num_workers=2, multiprocessing_context=options.start)
    print(sum(int(sizes.sum()) for _, sizes in loader), "bytes read")


if __name__ == "__main__":
    main()
