"""Who decides: the policy protocol, heuristics, their calibration and learned rules."""

from revealgym.policies.adapters import as_policy
from revealgym.policies.base import Policy
from revealgym.policies.calibration import (
    calibrate_fixed_k,
    calibrate_sliding_window,
    calibrate_threshold,
)
from revealgym.policies.direct import DirectConfig, fit_direct
from revealgym.policies.heuristics import ConfidenceThreshold, FixedK, SlidingWindow
from revealgym.policies.induction import BackwardInduction, fit_backward_induction
from revealgym.policies.loading import load_policy, shipped_policy
from revealgym.policies.network import NetworkPolicy
from revealgym.policies.risk import calibrate_risk
from revealgym.policies.storage import save_policy
from revealgym.policies.streaming import Stream
from revealgym.policies.temperature import StepTemperature, fit_temperature

__all__ = [
    "BackwardInduction",
    "ConfidenceThreshold",
    "DirectConfig",
    "FixedK",
    "NetworkPolicy",
    "Policy",
    "SlidingWindow",
    "StepTemperature",
    "Stream",
    "as_policy",
    "calibrate_fixed_k",
    "calibrate_risk",
    "calibrate_sliding_window",
    "calibrate_threshold",
    "fit_backward_induction",
    "fit_direct",
    "fit_temperature",
    "load_policy",
    "save_policy",
    "shipped_policy",
]
