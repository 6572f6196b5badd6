"""One module for each stopping method: its class, its fit, its stored state and its source."""

from revealgym.policies.methods import (
    direct,
    fixed_k,
    fixed_order,
    greedy,
    induction,
    network,
    risk,
    threshold,
    window,
)

# The benchmark's rows, in order. Listing a module here also makes its policies savable.
MODULES = [fixed_k, window, threshold, risk, induction, direct, fixed_order, greedy, network]

METHODS = {method.name: method for module in MODULES for method in module.METHODS}
