"""Who decides: the policy protocol, heuristics, their calibration and learned rules."""

from revealgym.policies.base import Policy
from revealgym.policies.foreign.adapters import as_policy
from revealgym.policies.loading import load_policy, shipped_policy
from revealgym.policies.methods.calimera import Calimera, fit_calimera
from revealgym.policies.methods.direct import DirectConfig, fit_direct
from revealgym.policies.methods.economy import Economy, fit_economy
from revealgym.policies.methods.fixed_k import FixedK, calibrate_fixed_k
from revealgym.policies.methods.fixed_order import FixedOrder, fit_best_order, fit_random_order
from revealgym.policies.methods.fixed_panel import FixedPanel, fit_fixed_panel
from revealgym.policies.methods.greedy import Greedy, fit_greedy
from revealgym.policies.methods.induction import BackwardInduction, fit_backward_induction
from revealgym.policies.methods.network import NetworkPolicy
from revealgym.policies.methods.optimal import Optimal, solve
from revealgym.policies.methods.risk import calibrate_accuracy, calibrate_risk
from revealgym.policies.methods.stopping_rule import StoppingRule, fit_stopping_rule
from revealgym.policies.methods.teaser import Teaser, fit_teaser
from revealgym.policies.methods.temperature import StepTemperature, fit_temperature
from revealgym.policies.methods.threshold import ConfidenceThreshold, calibrate_threshold
from revealgym.policies.methods.tree import Tree, fit_tree
from revealgym.policies.methods.window import SlidingWindow, calibrate_sliding_window
from revealgym.policies.storage import save_policy
from revealgym.policies.stream.feeding import Stream

__all__ = [
    "BackwardInduction",
    "Calimera",
    "ConfidenceThreshold",
    "DirectConfig",
    "Economy",
    "FixedK",
    "FixedOrder",
    "FixedPanel",
    "Greedy",
    "NetworkPolicy",
    "Optimal",
    "Policy",
    "SlidingWindow",
    "StepTemperature",
    "StoppingRule",
    "Stream",
    "Teaser",
    "Tree",
    "as_policy",
    "calibrate_accuracy",
    "calibrate_fixed_k",
    "calibrate_risk",
    "calibrate_sliding_window",
    "calibrate_threshold",
    "fit_backward_induction",
    "fit_best_order",
    "fit_calimera",
    "fit_direct",
    "fit_economy",
    "fit_fixed_panel",
    "fit_greedy",
    "fit_random_order",
    "fit_stopping_rule",
    "fit_teaser",
    "fit_temperature",
    "fit_tree",
    "load_policy",
    "save_policy",
    "shipped_policy",
    "solve",
]
