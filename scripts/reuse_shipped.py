"""Let each shipped agent stand for its seed in the next leaderboard: reuse_shipped.py FOLDER

Training is not bit for bit the same on another processor, and users rely on the shipped agents.
"""

import shutil
import sys
from pathlib import Path

from revealgym._support.formats import read_record, write_record
from revealgym.benchmarks.leaderboard.boards import Plan
from revealgym.benchmarks.scoring.records import Leaderboard
from revealgym.policies.curves import CURVE_FILE, Curve
from revealgym.policies.loading import AGENT_FILE, SHIPPED_FOLDER

RESULTS = Path(__file__).parent.parent / "benchmarks" / "results" / "leaderboard.json"
shipped = {
    (board.env_id, board.keywords["classifier"], row.name, seed.seed): seed.curve
    for board in read_record(RESULTS, "leaderboard", Leaderboard).boards
    for row in board.policies
    for seed in row.seeds
    if seed.shipped
}
for run in Plan().runs(Path(sys.argv[1]) / "agents"):
    if (curve := shipped.get((run.env_id, run.classifier, run.learner, run.seed))) is not None:
        write_record(run.folder / CURVE_FILE, "curve", Curve({}, list(curve)))
        shutil.copy(SHIPPED_FOLDER / f"{run.name}.safetensors", run.folder / AGENT_FILE)
