"""A set network: it reads any set of patches, at the cost of one small update for each.

Every position has an embedding of its own for its patch. The embeddings of the visible patches are
summed, and a small head reads the sum. `patch_sums.py` runs it in the game. It is narrow for speed:
one twice as wide scores about the same on the held-out images.
"""

import torch
from torch import nn
from torch.nn import functional as F

from revealgym.classifiers.images.causal import views

FEATURES = 64
SUMMARY = 160
WIDE = 128
NARROW = 64
CHANGES = 3  # mirrored, moved across, moved down


class PatchNetwork(nn.Module):
    def __init__(self, image_shape: tuple[int, int, int], classes: int, side: int) -> None:
        super().__init__()
        self.image_shape = image_shape
        self.side = side
        colours, height, width = image_shape
        patches = -(-height // side) * -(-width // side)
        inputs = 3 * colours * side**2

        def weights(*shape: int, spread: float = 0.0) -> nn.Parameter:
            return nn.Parameter(spread * torch.randn(shape))

        # The first layer is a part that all positions share, plus a part for each.
        self.shared = weights(inputs, FEATURES, spread=inputs**-0.5)
        self.own = weights(patches, inputs, FEATURES, spread=0.2 * inputs**-0.5)
        self.own_bias = weights(patches, 1, FEATURES)
        self.embed = weights(patches, FEATURES, SUMMARY, spread=0.5 * FEATURES**-0.5)
        self.embed_bias = weights(patches, 1, SUMMARY)
        self.nothing = weights(SUMMARY, spread=0.1)  # the sum of no patch
        self.wide = nn.Linear(SUMMARY, WIDE)
        self.narrow = nn.Linear(WIDE, NARROW)
        self.output = nn.Linear(NARROW, classes)
        self.told = nn.ParameterList(weights(CHANGES, size) for size in (FEATURES, SUMMARY, WIDE))

    def forward(
        self, images: torch.Tensor, shown: torch.Tensor, changes: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Logits and the wide layer, (N, sets, ...), for the sets `shown` (N, sets, patches).

        `changes` (N, CHANGES) says how training mirrored or moved each image, and is 0 for a real
        one. So the network learns from changed images without having to treat them as real.
        """
        to_features, to_summary, to_wide = (changes @ weights for weights in self.told)
        inputs = torch.stack(views(self.patches(images)), 3).flatten(2)
        features = torch.baddbmm(
            self.own_bias + to_features, inputs, self.shared + self.own
        ).relu_()
        embedded = torch.bmm(features, self.embed).transpose(0, 1)
        summary = shown @ embedded + shown @ self.embed_bias[:, 0]
        summary = F.rms_norm(summary + (self.nothing + to_summary)[:, None], (SUMMARY,), eps=1e-6)
        wide = (self.wide(summary.relu()) + to_wide[:, None]).relu_()
        return self.output(self.narrow(wide).relu_()), wide

    def patches(self, images: torch.Tensor) -> torch.Tensor:
        """(patches, N, values), row by row with the colours last. Edge patches are padded."""
        side = self.side
        (_, height, width) = self.image_shape
        padded = F.pad(images, (0, -width % side, 0, -height % side))
        cut = padded.unflatten(3, (-1, side)).unflatten(2, (-1, side))
        return cut.permute(2, 4, 0, 3, 5, 1).flatten(3).flatten(0, 1)
