"""The training loss of each architecture.

50,000 images overfit quickly, so they are mirrored, moved and brightened. The network is told of a
mirror or a move, and so keeps the cue of which way a shoe points. Without noise, it relies on faint
pixels that nobody can see. Some of the noise stays near bright pixels, where compression leaves its
errors. Most batches of the causal network use only the top rows: policies nearly always stop there,
and those batches cost less than half.

The dense weights learn under Muon, which gains far more in an epoch than AdamW does. Weight decay
and a running average of the weights lower the variance.
"""

import math

import torch
from torch import nn
from torch.nn import functional as F

from revealgym.classifiers.augmentation import RandomMask, add_noise, jitter
from revealgym.classifiers.images.causal import CHANNELS, SUMMARY, CausalCNN
from revealgym.classifiers.images.patch import WIDE, PatchNetwork
from revealgym.classifiers.images.plain import PlainCNN
from revealgym.classifiers.recipes import Recipe

TOP_SHARE = 3 / 7  # of the rows: policies stop within them nearly always
SKETCH_SIDE = 14
SETS = 8  # of patches, for each image


class PlainObjective(nn.Module):
    """For our plain network, and for a user's own."""

    def __init__(self, network: nn.Module, recipe: Recipe) -> None:
        super().__init__()
        self.network = network
        self.recipe = recipe
        self.mask = RandomMask(recipe.masking)
        if isinstance(network, PlainCNN):
            network.convolutions.to(memory_format=torch.channels_last)

    def dense_weights(self) -> list[torch.Tensor]:
        return [self.network.hidden.weight] if isinstance(self.network, PlainCNN) else []

    def forward(self, images: torch.Tensor, labels: torch.Tensor, _: torch.Tensor) -> torch.Tensor:
        noisy = _noisy(images, self.recipe)
        return F.cross_entropy(self.network(self.mask(noisy)), labels)


class CausalObjective(nn.Module):
    """Cross-entropy at the end of each row and at one random pixel in it, plus a sketch loss.

    Sketching the rest of the image gives far more to learn from than a label does.
    """

    def __init__(self, network: CausalCNN, recipe: Recipe) -> None:
        super().__init__()
        self.network = network
        self.recipe = recipe
        self.sketch = nn.Linear(SUMMARY, network.image_shape[0] * SKETCH_SIDE**2)

    def dense_weights(self) -> list[torch.Tensor]:
        network = self.network
        layers = (network.project, network.recall, network.hidden, network.memory)
        return [weight for layer in layers for weight in layer.parameters() if weight.ndim == 2]

    def forward(
        self, images: torch.Tensor, labels: torch.Tensor, mirrored: torch.Tensor
    ) -> torch.Tensor:
        network = self.network
        (count, _, height, width) = images.shape
        images, shifts = jitter(images, self.recipe.shift, self.recipe.brightness)
        rows = height if torch.rand(()) < self.recipe.whole_share else math.ceil(TOP_SHARE * height)
        noisy = _noisy(images, self.recipe)[:, :, :rows]
        features = network.features(noisy, mirrored + 2 * shifts).flatten(2)
        cut = torch.randint(width, (count, rows)).to(images.device)
        columns = torch.arange(width, device=images.device)
        up_to = (columns.repeat_interleave(CHANNELS) <= columns[:, None]).to(features.dtype)

        row_sums = network.project(features)
        at_cut = network.project(features * up_to[cut]) + F.embedding(cut, network.column_position)
        at_end = row_sums + network.column_position[-1]
        summary = (torch.stack([at_cut, at_end]) + network.context(row_sums)).relu_()
        logits = network.head(summary).flatten(0, 2)
        loss = F.cross_entropy(logits, labels[:, None].expand(2, count, rows).flatten())

        target = F.adaptive_avg_pool2d(images, SKETCH_SIDE).view(count, 1, -1).expand(-1, rows, -1)
        return loss + self.recipe.foresight * F.mse_loss(self.sketch(summary[0]), target)


class PatchObjective(nn.Module):
    """Cross-entropy on the whole image and on random sets of patches, plus the sketch loss.

    The sets' sizes are uniform on a log scale, since policies stop after a few patches. Patches
    that vary much between images are drawn more often, since policies prefer them.
    """

    def __init__(self, network: PatchNetwork, recipe: Recipe) -> None:
        super().__init__()
        self.network = network
        self.recipe = recipe
        self.sketch = nn.Linear(WIDE, network.image_shape[0] * SKETCH_SIDE**2)

    def dense_weights(self) -> list[torch.Tensor]:
        return [self.network.wide.weight, self.network.narrow.weight]

    def forward(
        self, images: torch.Tensor, labels: torch.Tensor, mirrored: torch.Tensor
    ) -> torch.Tensor:
        count = len(images)
        patches = len(self.network.own)
        images, across = jitter(images, self.recipe.shift, self.recipe.brightness)
        turned, down = jitter(images.mT, self.recipe.shift, 0)
        images = turned.mT
        sizes = (patches ** torch.rand(count, SETS, 1)).round()
        sizes[:, 0] = patches
        sizes[0, 1] = 0
        # A patch comes early in proportion to how much it varies (Efraimidis and Spirakis, 2006).
        variety = self.network.patches(images).std(1, correction=0).mean(1).cpu() + 1e-3
        ranks = (-torch.rand(count, SETS, patches).log() / variety).argsort(2).argsort(2)
        shown = (ranks < sizes).to(images)
        noisy = _noisy(images, self.recipe)
        logits, wide = self.network(noisy, shown, torch.stack([mirrored, across, down], 1))
        loss = F.cross_entropy(logits.flatten(0, 1), labels.repeat_interleave(SETS))

        target = F.adaptive_avg_pool2d(images, SKETCH_SIDE).view(count, 1, -1).expand(-1, SETS, -1)
        return loss + self.recipe.foresight * F.mse_loss(self.sketch(wide), target)


def _noisy(images: torch.Tensor, recipe: Recipe) -> torch.Tensor:
    return add_noise(images, recipe.noise, recipe.local_noise)


def objective_of(
    network: nn.Module, recipe: Recipe
) -> CausalObjective | PlainObjective | PatchObjective:
    if isinstance(network, PatchNetwork):
        return PatchObjective(network, recipe)
    if isinstance(network, CausalCNN):
        return CausalObjective(network, recipe)
    return PlainObjective(network, recipe)
