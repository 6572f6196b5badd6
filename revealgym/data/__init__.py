"""Data sets: packaged FashionMNIST, generated series, and readers for your own."""

from revealgym.data.building import from_arrays, from_series, from_traces
from revealgym.data.dataset import SPLITS, Dataset, SeriesDataset, TraceDataset
from revealgym.data.loading import load_dataset

__all__ = [
    "SPLITS",
    "Dataset",
    "SeriesDataset",
    "TraceDataset",
    "from_arrays",
    "from_series",
    "from_traces",
    "load_dataset",
]
