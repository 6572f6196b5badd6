"""Score twenty random orders of patches as one row, since a single one may be lucky."""

from pathlib import Path

from revealgym._support.formats import write_record
from revealgym.benchmarks.scoring.side_by_side import run_benchmark
from revealgym.game import make_game
from revealgym.policies import fit_random_order
from revealgym.policies.baselines import fit_baselines

train = make_game("PatchReveal-v0")
policies = fit_baselines(train, ["best-order"])
policies |= {"random-order": [fit_random_order(train, seed=seed) for seed in range(20)]}
record = run_benchmark(policies, train.on("test")).record
record.curves = {}
write_record(Path(__file__).parent.parent / "benchmarks/results/orders.json", "results", record)
