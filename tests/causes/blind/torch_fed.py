"""A DataLoader whose workers sleep much, yet stay ahead of the model."""
import time

import torch


class Remote(torch.utils.data.Dataset):
    def __len__(self):
        return 40

    def __getitem__(self, index):
        time.sleep(0.03)
        return torch.ones(64)


def step(batch):
    return torch.sort(NOISE * batch.sum())  # CAUSE


torch.set_num_threads(1)
NOISE = torch.rand(700_000)
for batch in torch.utils.data.DataLoader(Remote(), num_workers=3):
    step(batch)
