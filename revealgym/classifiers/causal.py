"""A causal CNN: one pass gives the prediction after every pixel, and none reads a masked pixel.

Masked convolutions give each pixel features of itself and earlier pixels. A projection that is
specific to the column sums them along a row, and an LSTM carries finished rows downward. The head
reads the sum so far plus what the LSTM knew at the end of the row above.
"""

import torch
from torch import nn
from torch.nn import functional as F

CHANNELS, SUMMARY, MEMORY, HEAD = 32, 192, 192, 96


class CausalConvolution(nn.Conv2d):
    """Sees the rows above a pixel, and its own row up to that pixel."""

    mask: torch.Tensor

    def __init__(self, inputs: int, outputs: int, rows: int, columns: int) -> None:
        super().__init__(inputs, outputs, (rows, columns), padding=(0, columns // 2))
        mask = torch.ones(rows, columns)
        mask[-1, columns // 2 + 1 :] = 0
        self.register_buffer("mask", mask, persistent=False)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        padded = F.pad(features, (0, 0, len(self.mask) - 1, 0))
        return F.conv2d(padded, self.weight * self.mask, self.bias, padding=self.padding)


class CausalCNN(nn.Module):
    def __init__(self, image_shape: tuple[int, int, int], classes: int) -> None:
        super().__init__()
        self.image_shape = colours, height, width = image_shape
        self.stem = CausalConvolution(3 * colours + 1, CHANNELS, 3, 5)
        self.blocks = nn.ModuleList(CausalConvolution(CHANNELS, CHANNELS, 2, 3) for _ in range(2))
        self.project = nn.Linear(width * CHANNELS, SUMMARY, bias=False)
        self.row_position = nn.Parameter(torch.zeros(height, SUMMARY))
        self.column_position = nn.Parameter(torch.zeros(width, SUMMARY))
        self.norm = nn.LayerNorm(SUMMARY)
        self.memory = nn.LSTM(SUMMARY, MEMORY, batch_first=True)
        self.recall = nn.Linear(MEMORY, SUMMARY)
        self.hidden = nn.Linear(SUMMARY, HEAD)
        self.output = nn.Linear(HEAD, classes)

    def trace(self, images: torch.Tensor, revealed: torch.Tensor) -> torch.Tensor:
        """Logits (N, steps, K) with `revealed[step]` pixels visible, for images (N, C, H, W)."""
        count, _, height, width = images.shape
        features = self.features(images, torch.zeros(count, device=images.device))
        running = self.context(self.project(features.flatten(2))).flatten(0, 1)
        wanted = set(((revealed[revealed > 0] - 1) % width).tolist())
        logits = running.new_zeros(width, count * height, self.output.out_features)
        # A column at a time, so that the running sums stay in the processor's cache.
        weights = self.project.weight.unflatten(1, (width, CHANNELS))
        for column, inputs in enumerate(features.flatten(0, 1).unbind(1)):
            running.addmm_(inputs, weights[:, column].T)
            if column in wanted:
                logits[column] = self.head((running + self.column_position[column]).relu_())
        after_each_pixel = logits.transpose(0, 1).reshape(count, height * width, -1)
        # With nothing visible, every class is as likely as the next.
        return F.pad(after_each_pixel, (0, 0, 1, 0)).index_select(1, revealed)

    def features(self, images: torch.Tensor, changes: torch.Tensor) -> torch.Tensor:
        """(N, rows, W, CHANNELS) for the top rows of images.

        `changes` says how training mirrored or moved each image, and is 0 for a real one. So the
        network learns from changed images without having to treat them as real.
        """
        pixels = images.permute(0, 2, 3, 1)
        flag = changes.view(-1, 1, 1, 1).expand_as(pixels[..., :1])
        # Faint pixels around an object say much about it, so two views magnify them.
        views = [2 * pixels, (pixels > 0).to(pixels.dtype), torch.log1p(255 * pixels) / 3, flag]
        features = self.stem(torch.cat(views, 3).permute(0, 3, 1, 2)).relu_()
        for block in self.blocks:
            features = features + block(features).relu_()
        return features.permute(0, 2, 3, 1)

    def context(self, row_sums: torch.Tensor) -> torch.Tensor:
        """What each row knows of the rows above it, (N, rows, SUMMARY)."""
        position = self.row_position[: row_sums.shape[1]]
        states, _ = self.memory(self.norm(row_sums + position).relu_())
        return self.recall(F.pad(states[:, :-1], (0, 0, 1, 0))) + position

    def head(self, summary: torch.Tensor) -> torch.Tensor:
        return self.output(self.hidden(summary).relu_())
