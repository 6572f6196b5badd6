"""Set networks in torch, side by side, as they learn. `trunk.py` plays the same networks."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from revealgym.classifiers.tables.knots import FAR
from revealgym.classifiers.tables.trunk import Coder, Layers, Trunk

FIRST_RISE = 0.02
USUAL_LOG_GAIN = -2.0
FIRST_QUANTILE = 2  # its bin, after those of a missing value and of the least one


class Learner(nn.Module):
    """Two heads read each network: one gives the class, and one the gain of each unit."""

    def __init__(
        self, coder: Coder, of_cell: np.ndarray, prior: np.ndarray, width: int, jitter: float
    ) -> None:
        super().__init__()
        self.coder = coder
        networks, _, cuts = coder.cuts.shape
        self.units = int(of_cell.max()) + 1
        is_category = coder.categories > 0

        # A knot's embedding is a rise from the one below it, so that near values get near ones.
        numbers = int((~is_category).sum())
        self.rises = nn.Parameter(FIRST_RISE * torch.randn(networks, numbers, cuts + 1, width))
        self.missing = nn.Parameter(torch.zeros(networks, numbers, 1, width))
        categories = int(coder.sizes[is_category].sum())
        self.categories = nn.Parameter(torch.zeros(networks, categories + 1, width))
        self.nothing = nn.Parameter(0.3 * torch.randn(networks, 1, width))
        self.hidden = _Stack(networks, width, width, width)
        self.output = _Stack(networks, width, len(prior), offset=np.log(prior + 1e-9))
        self.chooser = _Stack(
            networks, 2 * width, max(width // 2, 32), self.units, offset=USUAL_LOG_GAIN
        )

        # The table has the numbers' bins first, and ends with a spare one.
        order = is_category.argsort(kind="stable")
        firsts = (coder.sizes[order].cumsum() - coder.sizes[order])[order.argsort()]
        self._bins = np.arange(coder.sizes.sum()) + (firsts - coder.firsts).repeat(coder.sizes)
        self.firsts = nn.Buffer(torch.tensor(firsts))
        self.jitter = jitter
        self.last_knots = nn.Buffer(torch.tensor((1 + (coder.cuts < FAR).sum(2)) * ~is_category))
        sizes = np.bincount(of_cell)
        self.unit_sizes = nn.Buffer(torch.tensor(sizes))
        self.unit_starts = nn.Buffer(torch.tensor(sizes.cumsum() - sizes))
        self.by_unit = nn.Buffer(torch.tensor(of_cell.argsort(kind="stable")))

    def table(self) -> Tensor:
        numbers = torch.cat([self.missing, self.rises.cumsum(2)], 2)
        return torch.cat([numbers.flatten(1, 2), self.categories], 1)

    def embed(
        self, table: Tensor, places: Tensor, rows: Tensor, columns: Tensor, starts: Tensor
    ) -> Tensor:
        """The sums (networks, bags, width) of some cells. Each bag runs from one of `starts`."""
        networks, bins, width = table.shape
        each = torch.arange(networks, device=table.device)[:, None]
        place = places[:, rows, columns]
        if self.jitter and torch.is_grad_enabled():
            last = self.last_knots[:, columns]
            moved = (place + self.jitter * torch.randn_like(place)).clamp(min=FIRST_QUANTILE)
            is_number = (place >= FIRST_QUANTILE) & (last > FIRST_QUANTILE)
            place = torch.where(is_number, moved.minimum(last), place)
        lower = each * bins + self.firsts[columns] + place.long()
        share = place.frac()
        sums = F.embedding_bag(
            torch.stack([lower, lower + 1], 2).flatten(),
            table.flatten(0, 1),
            2 * (each * len(rows) + starts).flatten(),
            mode="sum",
            per_sample_weights=torch.stack([1 - share, share], 2).flatten(),
        )
        return sums.view(networks, -1, width)

    def embed_units(self, table: Tensor, places: Tensor, rows: Tensor, units: Tensor) -> Tensor:
        """The embedding (networks, picks, width) of one unit for each entry of `rows`."""
        picks = torch.arange(len(rows), device=rows.device)
        if self.units == len(self.by_unit):
            return self.embed(table, places, rows, units, picks)
        sizes = self.unit_sizes[units]
        starts = sizes.cumsum(0) - sizes
        pick = picks.repeat_interleave(sizes)
        cells = torch.arange(len(pick), device=rows.device)
        columns = self.by_unit[(self.unit_starts[units] - starts)[pick] + cells]
        return self.embed(table, places, rows[pick], columns, starts)

    def forward(self, sums: Tensor) -> tuple[Tensor, Tensor]:
        """As `Trunk.read`. The sums lack the embedding of nothing."""
        normed = F.rms_norm(sums + self.nothing, sums.shape[-1:], eps=1e-6)
        return normed, self.hidden(normed.relu()).relu()

    def trunk(self) -> Trunk:
        embeddings = _array(self.table())[:, self._bins]
        return Trunk(self.coder, embeddings, _array(self.nothing[:, 0]), self.hidden.arrays())


class _Stack(nn.Module):
    """Linear layers for each network, with a ReLU between two."""

    def __init__(self, networks: int, *sizes: int, offset: float | np.ndarray = 0) -> None:
        super().__init__()
        shapes = list(pairwise(sizes))
        self.weights = nn.ParameterList(
            torch.randn(networks, inputs, outputs) / (3 * inputs) ** 0.5
            for inputs, outputs in shapes
        )
        self.biases = nn.ParameterList(torch.zeros(networks, 1, outputs) for _, outputs in shapes)
        self.offset = nn.Buffer(
            torch.tensor(offset).float()
        )  # a part of the last bias never decays

    def forward(self, values: Tensor) -> Tensor:
        last = self.biases[-1] + self.offset
        return torch.baddbmm(last, self._before_last(values), self.weights[-1])

    def output_at(self, values: Tensor, chosen: Tensor) -> Tensor:
        """One output for each row, which costs far less than all of many."""
        weights = self.weights[-1].mT.index_select(1, chosen)
        bias = self.biases[-1][:, 0, chosen] + self.offset
        return (self._before_last(values) * weights).sum(2) + bias

    def _before_last(self, values: Tensor) -> Tensor:
        for layer in range(len(self.weights) - 1):
            values = torch.baddbmm(self.biases[layer], values, self.weights[layer]).relu_()
        return values

    def arrays(self) -> Layers:
        biases = [*list(self.biases)[:-1], self.biases[-1] + self.offset]
        return [(_array(w), _array(b)) for w, b in zip(self.weights, biases, strict=True)]


def _array(values: Tensor) -> np.ndarray:
    return values.detach().cpu().numpy().copy()
