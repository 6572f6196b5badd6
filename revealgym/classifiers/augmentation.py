"""Random changes to training images, on whole batches."""

import math

import torch
from torch.nn import functional as F

from revealgym.classifiers.recipes import Masking

# Of the images that `add_noise` changes, these shares get Gaussian noise and a constant offset.
GAUSSIAN_SHARE = 0.8
OFFSET_SHARE = 0.5
# In grey levels of 255.
LEAST_DEVIATION = 0.5
MOST_DEVIATION = 16.0
MOST_OFFSET = 8.0
# Local noise stays within so many pixels of one that is this bright.
MOST_REACH = 6
BRIGHT = 0.1


class RandomMask(torch.nn.Module):
    """Mask float images (N, C, H, W) or (C, H, W), each in its own way.

    It also works as a torchvision transform, after ToTensor and before any normalisation.

    Args:
        masking: How often, where and how much to mask.
    """

    def __init__(self, masking: Masking) -> None:
        super().__init__()
        self.masking = masking

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        *batch, _, height, width = images.shape
        masked = self.draw(math.prod(batch), height, width).view(*batch, 1, height, width)
        return images.masked_fill(masked.to(images.device), self.masking.fill)

    def draw(self, count: int, height: int, width: int) -> torch.Tensor:
        """Masks (count, height, width), True where a pixel is hidden."""
        config = self.masking
        pixels = height * width
        applied, size, down, across = torch.rand(4, count, 1, 1)
        share = config.size[0] + size * (config.size[1] - config.size[0])
        most = max(pixels - config.least_visible, 0)
        row = torch.arange(height)[:, None]
        column = torch.arange(width)

        if config.kind == "pixel-suffix":
            masked = row * width + column >= pixels - (share * pixels).round().clamp(max=most)
        else:
            side = share.sqrt() if config.kind == "block" else torch.ones_like(share)
            columns = (side * width).round().clamp(min=1)
            rows = torch.minimum((share * pixels / columns).round(), most // columns).clamp(
                0, height
            )
            top = height - rows if config.kind == "row-suffix" else _place(down, rows, height)
            left = _place(across, columns, width)
            masked = (
                (row >= top) & (row < top + rows) & (column >= left) & (column < left + columns)
            )
        return masked if config.probability is None else masked & (applied < config.probability)


def jitter(
    images: torch.Tensor, shift: float, brightness: float
) -> tuple[torch.Tensor, torch.Tensor]:
    """Images (N, C, H, W) with a random gain and sideways move, and each move: -1, 0 or 1."""
    count = len(images)
    width = images.shape[3]
    moves = ((2 * torch.randint(2, (count,)) - 1) * (torch.rand(count) < shift)).to(images.device)
    gains = torch.exp(brightness * torch.randn(count, 1, 1, 1)).to(images.device)
    columns = torch.arange(1, width + 1, device=images.device) + moves.view(-1, 1, 1, 1)
    moved = F.pad(images, (1, 1)).gather(3, columns.expand_as(images))
    return (gains * moved).clamp(max=1), moves


def add_noise(images: torch.Tensor, share: float, local_share: float = 0.0) -> torch.Tensor:
    """Images (N, C, H, W) in [0, 1], of which a random `share` gets faint noise or an offset.

    A network that has seen only clean images relies on a background of exactly 0. In a
    `local_share` of the changed images, the background far from anything bright stays clean.
    """
    if share == 0:
        return images
    is_changed, gets_gaussian, gets_offset, loudness, lift = torch.rand(5, len(images), 1, 1, 1)
    deviation = LEAST_DEVIATION * (MOST_DEVIATION / LEAST_DEVIATION) ** loudness
    gaussian = deviation * torch.randn(images.shape) * (gets_gaussian < GAUSSIAN_SHARE)
    offset = MOST_OFFSET * (2 * lift - 1) * (gets_offset < OFFSET_SHARE)
    change = (gaussian + offset).to(images.device)
    if local_share:
        is_local = (torch.rand(len(images), 1, 1, 1) < local_share).to(images.device)
        change = change * (~is_local | _near_bright_pixels(images))
    noisy = (255 * images + change).round().clamp(0, 255) / 255
    return torch.where((is_changed < share).to(images.device), noisy, images)


def _near_bright_pixels(images: torch.Tensor) -> torch.Tensor:
    reach = int(torch.randint(1, MOST_REACH + 1, ()))
    brightest = F.max_pool2d(images, (2 * reach + 1, 1), 1, (reach, 0))
    return F.max_pool2d(brightest, (1, 2 * reach + 1), 1, (0, reach)) > BRIGHT


def _place(uniform: torch.Tensor, length: torch.Tensor, room: int) -> torch.Tensor:
    return (uniform * (room - length + 1)).floor()
