"""A DataLoader whose workers decode too slowly for the model."""
import zlib

import torch

PACKED = zlib.compress(bytes(range(256)) * 40_000)


class Images(torch.utils.data.Dataset):
    def __len__(self):
        return 240

    def __getitem__(self, index):
        pixels = zlib.decompress(PACKED)  # CAUSE
        return torch.tensor(list(pixels[:64]), dtype=torch.float32)


model = torch.nn.Linear(64, 2)
for batch in torch.utils.data.DataLoader(Images(), batch_size=8, num_workers=1):
    model(batch).sum().backward()
