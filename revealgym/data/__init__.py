"""Data sets: packaged FashionMNIST, generated series and diagnoses, and readers for your own."""

from revealgym.data.building import from_arrays, from_series, from_table, from_traces
from revealgym.data.builtin.cube import cube_nm
from revealgym.data.builtin.diagnoses import diagnosis
from revealgym.data.dataset import SPLITS, Dataset, SeriesDataset, TraceDataset
from revealgym.data.loading import load_dataset

__all__ = [
    "SPLITS",
    "Dataset",
    "SeriesDataset",
    "TraceDataset",
    "cube_nm",
    "diagnosis",
    "from_arrays",
    "from_series",
    "from_table",
    "from_traces",
    "load_dataset",
]
