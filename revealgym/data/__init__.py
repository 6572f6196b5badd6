"""Data sets: packaged FashionMNIST, and readers for your own."""

from revealgym.data.building import from_arrays, from_traces
from revealgym.data.dataset import SPLITS, Dataset, TraceDataset
from revealgym.data.loading import load_dataset

__all__ = ["SPLITS", "Dataset", "TraceDataset", "from_arrays", "from_traces", "load_dataset"]
