"""The shape of `tiny` in PyTorch, with fused attention and fused AdamW, on the same kind of windows.

Its settings are the quickest found that give at least 38 right answers; 750 steps give 34 to 37.
"""

import random

import torch
from torch import nn
from torch.nn import functional

WIDTH, HEADS, WINDOW, BATCH = 32, 2, 96, 8
STEPS, RATE = 900, 0.02


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.qkv = nn.Sequential(nn.RMSNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH, bias=False))
        self.out = nn.Linear(WIDTH, WIDTH, bias=False)
        up, down = nn.Linear(WIDTH, 2 * WIDTH, bias=False), nn.Linear(2 * WIDTH, WIDTH, bias=False)
        self.mlp = nn.Sequential(nn.RMSNorm(WIDTH), up, nn.ReLU(), down)

    def forward(self, x):
        q, k, v = self.qkv(x).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        x = x + self.out(functional.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2))
        return x + self.mlp(x)


class Tiny(nn.Module):
    def __init__(self, vocabulary):
        super().__init__()
        self.embedding = nn.Parameter(0.3 * torch.randn(vocabulary, WIDTH))
        angles = torch.outer(torch.arange(WINDOW), torch.logspace(0.176, -1.3, 4))  # the same head start as ours
        waves = functional.pad(0.7 * torch.hstack([angles.sin(), angles.cos()]), (0, WIDTH - 8))
        self.positions = nn.Parameter(0.05 * torch.randn(WINDOW, WIDTH) + waves)
        self.rest = nn.Sequential(Block(), Block(), nn.RMSNorm(WIDTH), nn.Linear(WIDTH, vocabulary, bias=False))

    def forward(self, ids):
        return self.rest(functional.embedding(ids, self.embedding) + self.positions[: ids.shape[1]])


def train_and_count(text, steps=STEPS, rate=RATE, seed=1):
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # two are slower at this size
    chance, alphabet = random.Random(seed), sorted(set(text))
    passages = [f"q:{passage}" for passage in text.split("q:")[1:]]
    encoded = [torch.tensor([alphabet.index(character) for character in passage]) for passage in passages]
    model = Tiny(len(alphabet))
    optimiser = torch.optim.AdamW(model.parameters(), rate, (0.9, 0.95), weight_decay=0.05, fused=True)
    for step in range(steps):
        joined = torch.cat(chance.sample(encoded, len(encoded))).roll(chance.randrange(len(text)))
        windows = joined[: BATCH * (WINDOW + 1)].view(BATCH, -1)
        optimiser.param_groups[0]["lr"] = rate * min((step + 1) / (0.02 * steps), 1, (steps - step) / (0.6 * steps))
        functional.cross_entropy(model(windows[:, :-1]).flatten(0, 1), windows[:, 1:].flatten()).backward()
        optimiser.step()
        optimiser.zero_grad()
    right = set()
    with torch.inference_mode():  # greedy gives an answer exactly if it foresees each of its characters
        for passage, ids in zip(passages, encoded, strict=True):
            start = passage.index("a:") + 2
            if (model(ids[None, :-1])[0, start - 1 :].argmax(-1) == ids[start:]).all():
                right.add(passage[:start])
    return len(right)
