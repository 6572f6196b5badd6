"""A causal CNN: one pass gives the prediction after every pixel, and none reads a masked pixel.

Masked convolutions give each pixel features of itself and earlier pixels. A projection that is
specific to the column sums them along a row, and an LSTM carries finished rows downward. The head
reads the sum so far plus what the LSTM knew at the end of the row above.
"""

import torch
from torch import nn
from torch.nn import functional as F

CHANNELS = 32
SUMMARY = 192
MEMORY = 192
HEAD = 96
COLUMNS_AT_ONCE = 7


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
        features = self.features(images, images.new_zeros(count))
        running = self.context(_dense(features.flatten(2), self.project)).flatten(0, 1)
        inputs = features.flatten(0, 1).unbind(1)
        weights = self.project.weight.T.unflatten(0, (width, CHANNELS)).unbind()
        wanted = set(((revealed[revealed > 0] - 1) % width).tolist())
        # Class-major, because arithmetic is slow along a short last axis.
        logits = running.new_zeros(self.output.out_features, width, count * height)
        # A few columns at a time, so that the running sums stay in the processor's cache.
        summaries = running.new_empty(COLUMNS_AT_ONCE, *running.shape)
        held: list[int] = []
        for column in range(width):
            running.addmm_(inputs[column], weights[column])
            if column in wanted:
                torch.add(running, self.column_position[column], out=summaries[len(held)])
                held.append(column)
            if held and (len(held) == COLUMNS_AT_ONCE or column == width - 1):
                hidden = _dense(summaries[: len(held)].relu_(), self.hidden).relu_().flatten(0, 1)
                scores = torch.addmm(self.output.bias[:, None], self.output.weight, hidden.T)
                logits[:, held] = scores.unflatten(1, (len(held), -1))
                held = []
        after_each_pixel = logits.transpose(1, 2).reshape(-1, count, height * width)
        # With nothing visible, every class is as likely as the next.
        return F.pad(after_each_pixel, (1, 0))[:, :, revealed].permute(1, 2, 0)

    def features(self, images: torch.Tensor, changes: torch.Tensor) -> torch.Tensor:
        """(N, rows, W, CHANNELS) for the top rows of images.

        `changes` says how training mirrored or moved each image, and is 0 for a real one. So the
        network learns from changed images without having to treat them as real.
        """
        pixels = images.permute(0, 2, 3, 1)
        flag = changes.view(-1, 1, 1, 1).expand_as(pixels[..., :1])
        features = self.stem(torch.cat([*views(pixels), flag], 3).permute(0, 3, 1, 2)).relu_()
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


def views(pixels: torch.Tensor) -> list[torch.Tensor]:
    """Faint pixels around an object say much about it, so two of three views magnify them."""
    return [2 * pixels, (pixels > 0).to(pixels.dtype), torch.log1p(255 * pixels) / 3]


def _dense(values: torch.Tensor, layer: nn.Linear) -> torch.Tensor:
    """`layer(values)` for three axes, as a 1 × 1 convolution: up to twice as fast on some CPUs."""
    as_image = values[None].permute(0, 3, 1, 2)
    return F.conv2d(as_image, layer.weight[:, :, None, None], layer.bias)[0].permute(1, 2, 0)
