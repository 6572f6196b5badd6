"""An ordinary small CNN. It reads a whole image, with a fill value in the masked pixels."""

import torch
from torch import nn
from torch.nn import functional as F


class PlainCNN(nn.Module):
    """Two rounds of 3 × 3 convolution and 2 × 2 pooling, then two dense layers."""

    def __init__(self, image_shape: tuple[int, int, int], classes: int) -> None:
        super().__init__()
        self.image_shape = colours, height, width = image_shape
        self.convolutions = nn.ModuleList(
            [nn.Conv2d(colours, 16, 3, padding=1), nn.Conv2d(16, 32, 3, padding=1)]
        )
        self.hidden = nn.Linear(32 * -(-height // 4) * -(-width // 4), 128)
        self.output = nn.Linear(128, classes)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        """Logits (N, K) from images (N, C, H, W) in [0, 1]."""
        features = images
        for convolution in self.convolutions:
            features = F.relu(F.max_pool2d(convolution(features), 2, ceil_mode=True))
        features = F.dropout(features.flatten(1), 0.25, self.training)
        return self.output(F.dropout(F.relu(self.hidden(features)), 0.25, self.training))
