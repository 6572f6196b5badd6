"""A torch module from observations to logits, as a policy."""

import copy
import inspect
from typing import Any

import numpy as np
import torch

from revealgym._support.devices import undisturbing
from revealgym._support.modules import frozen_copy, weights_sha256
from revealgym.errors import RevealError
from revealgym.observations import masked_patches_of, probs_in, revealed_of
from revealgym.policies.base import Policy
from revealgym.rules import Rules
from revealgym.spec import Observations
from revealgym.state import action_mask, out_of_time


class ModulePolicy(Policy):
    """It takes the action with the highest logit. The caller's module is copied, never changed."""

    reads_images = True

    def __init__(self, module: torch.nn.Module, masks: bool | None = None) -> None:
        self._masks = masks
        self._takes_state = _takes_state(module)
        self.module = frozen_copy(module)
        self.sha256 = weights_sha256(self.module)
        self._random: np.random.Generator | None = None
        self._ends_in_sigmoid: bool | None = None

    def reset(self, rules: Rules, episodes: int) -> None:
        super().reset(rules, episodes)
        forget = getattr(self.module, "reset", None)
        if callable(forget):
            forget()

    def __call__(self, observations: Observations) -> np.ndarray:
        return self.decide(observations, probs_in(observations, self._rules))

    def decide(
        self, shown: Observations, own: np.ndarray, legal: np.ndarray | None = None
    ) -> np.ndarray:
        with undisturbing(draws=True):
            output = self._scores_in(self.module(self._tensors(shown)))
        if not output.is_floating_point():  # it has chosen already
            return output.cpu().numpy()
        logits = output.float().cpu().numpy().reshape(len(output), -1)
        if np.isnan(logits).any():
            raise RevealError("the module returned NaN")
        if logits.shape[1] == 1:  # for commit against wait
            is_chance = logits.min() >= 0 and logits.max() <= 1 and self._is_bounded(shown)
            logits = np.c_[1 - logits, logits] if is_chance else np.pad(logits, ((0, 0), (1, 0)))
        if self._random is not None:
            logits = _as_logits(logits) + self._random.gumbel(size=logits.shape)
        if legal is not None:
            return np.where(legal, logits, -np.inf).argmax(1)
        if self._rules is None or not self._rules.picks or self._masks is False:
            return logits.argmax(1)
        return self._among_the_legal(logits, own)

    def _among_the_legal(self, logits: np.ndarray, own: np.ndarray) -> np.ndarray:
        """A module that was trained with masks has arbitrary logits for the masked actions."""
        rules = self.rules
        hidden = masked_patches_of(own, rules)
        legal = action_mask(rules, hidden)[:, : logits.shape[1]].astype(bool)
        if legal.shape != logits.shape:  # a wrapper has actions of its own
            return logits.argmax(1)
        actions = np.where(legal, logits, -np.inf).argmax(1)
        has_ended = out_of_time(rules, ~hidden, (~hidden).sum(1), revealed_of(own, rules))
        if self._masks is None and (actions != logits.argmax(1))[~has_ended].any():
            raise RevealError(
                "the module asks for a unit that is masked. If it was trained with action masks, "
                "give as_policy(module, masks=True). If that is meant as a wait, say masks=False"
            )
        return actions

    def _scores_in(self, output: Any) -> torch.Tensor:
        """An actor and a critic often share a module, which then returns the logits first."""
        if isinstance(output, tuple | list):
            if self._takes_state:
                raise RevealError(
                    "the module seems to return a recurrent state, which would be lost at each "
                    "step: keep the state in a Policy of your own, whose reset() clears it"
                )
            output, *others = output
            if _is_one_number(output) and others:
                raise RevealError(
                    "the module returns a tuple whose first entry may be a value or a commit "
                    "logit: return the logits alone, or one for each action first"
                )
        if isinstance(output, torch.distributions.Distribution):
            output = output.logits  # type: ignore[attr-defined]
        return torch.as_tensor(output)

    def sampling(self, seed: int) -> Policy:
        drawing = copy.copy(self)
        drawing._random = np.random.default_rng(seed)
        drawing.is_random = True
        return drawing

    def own_object(self) -> object:
        return self.module

    def __deepcopy__(self, memo: object) -> "ModulePolicy":
        other = copy.copy(self)
        other.module = frozen_copy(self.module)
        other._random = copy.deepcopy(self._random)
        return other

    def _is_bounded(self, shown: Observations) -> bool:
        """Whether it ends in a sigmoid. On extreme input, a logit leaves the range 0 to 1."""
        if self._ends_in_sigmoid is None:
            module = frozen_copy(self.module)  # since it may keep a state
            outputs = []
            with undisturbing(draws=True):
                for value in (1e4, -1e4):
                    extreme = _filled(self._tensors(shown), value)
                    outputs.append(self._scores_in(module(extreme)).float())
            self._ends_in_sigmoid = all(each.min() >= 0 and each.max() <= 1 for each in outputs)
        return self._ends_in_sigmoid

    def _tensors(self, shown: Observations) -> Any:
        if isinstance(shown, dict):
            return {key: self._tensors(values) for key, values in shown.items()}
        weight = next(self.module.parameters(), torch.zeros(0))
        tensor = torch.tensor(shown, device=weight.device)
        return tensor.to(weight.dtype) if tensor.is_floating_point() else tensor


def _filled(inputs: Any, value: float) -> Any:
    if isinstance(inputs, dict):
        return {key: _filled(each, value) for key, each in inputs.items()}
    return torch.full_like(inputs, value) if inputs.is_floating_point() else inputs


def _takes_state(module: torch.nn.Module) -> bool:
    """Whether `forward` takes more than the observations, an action to judge, and switches."""
    try:
        _, *others = inspect.signature(module.forward).parameters.values()
    except ValueError:  # of a compiled module
        return False
    return any(each.default is None and not each.name.startswith("action") for each in others)


def _is_one_number(output: Any) -> bool:
    is_float = isinstance(output, torch.Tensor) and output.is_floating_point()
    return is_float and output.shape[1:].numel() == 1


def _as_logits(scores: np.ndarray) -> np.ndarray:
    """A softmax changes no likeliest action, but would flatten the draws."""
    are_probabilities = scores.min() >= 0 and np.allclose(scores.sum(1), 1, atol=1e-3)
    return np.log(np.maximum(scores, 1e-30)) if are_probabilities else scores
