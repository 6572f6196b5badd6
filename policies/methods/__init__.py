"""One module for each stopping method: its class, its fit, its stored state and its source."""

from revealgym.policies.methods import (
    calimera,
    direct,
    economy,
    fixed_k,
    fixed_order,
    fixed_panel,
    greedy,
    induction,
    network,
    optimal,
    risk,
    stopping_rule,
    teaser,
    threshold,
    tree,
    window,
)

# The benchmark's rows, in order. Listing a module here also makes its policies savable.
MODULES = [
    fixed_k,
    window,
    threshold,
    risk,
    induction,
    stopping_rule,
    economy,
    calimera,
    teaser,
    direct,
    fixed_panel,
    fixed_order,
    greedy,
    tree,
    network,
    optimal,
]

METHODS = {method.name: method for module in MODULES for method in module.METHODS}
