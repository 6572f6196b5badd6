"""A network as the list of torch's own operations that it runs, however it was written."""

import operator
import threading
import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, fx
from torch.fx.experimental.proxy_tensor import make_fx
from torch.fx.node import map_aggregate

from revealgym._support.files import sha256

aten = torch.ops.aten
VIEWS = (aten.view.default, aten._unsafe_view.default, aten.view_copy.default)
_tracing = threading.Lock()  # torch.fx patches classes while it traces


@dataclass(frozen=True, eq=False)
class Operation:
    """Its arguments are constants, or the earlier operations whose outputs it reads."""

    function: Any
    arguments: tuple[Any, ...] = ()
    keywords: dict[str, Any] = field(default_factory=dict)
    shape: tuple[int, ...] = ()  # of its output, without the batch
    pick: int | None = None  # the output that counts, if there are several

    @cached_property
    def leaves(self) -> list[Any]:
        found: list[Any] = []
        map_aggregate((self.arguments, self.keywords), found.append)
        return found

    @cached_property
    def inputs(self) -> list["Operation"]:
        return list(dict.fromkeys(each for each in self.leaves if isinstance(each, Operation)))

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Every argument by its name."""
        defaults = {each.name: each.default_value for each in self.function._schema.arguments}
        return defaults | dict(zip(defaults, self.arguments, strict=False)) | self.keywords

    def __call__(self, *inputs: Tensor) -> Tensor:
        given = dict(zip(self.inputs, inputs, strict=True))
        arguments, keywords = map_aggregate(
            (self.arguments, self.keywords),
            lambda leaf: given[leaf] if isinstance(leaf, Operation) else leaf,
        )
        output: Any = self.function(*arguments, **keywords)
        return output if self.pick is None else output[self.pick]


class Graph:
    """`forward` as it runs on any batch. It raises if the values decide which operations run."""

    def __init__(self, forward: Callable[[Tensor], Tensor], images: Tensor) -> None:
        pure = torch.func.functionalize(lambda batch: forward(batch.clone()))
        with _tracing, warnings.catch_warnings(action="ignore"):
            module = make_fx(pure)(images)
        self.input = Operation(None, shape=images.shape[1:])
        interpreter = fx.Interpreter(module, garbage_collect_values=False)
        interpreter.run(images)
        first, *nodes, last = module.graph.nodes
        self._found = {first: self.input}
        for node in nodes:
            if torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ()):
                raise ValueError("it draws random numbers")
            if self._found.keys() & set(node.all_input_nodes):
                self._found[node] = self._operation_of(node, interpreter.env)
        self.output = self._found[last.args[0]]
        self.operations = self.needed_after([self.input])

    def _operation_of(self, node: fx.Node, values: dict[fx.Node, Any]) -> Operation:
        shape = getattr(values[node], "shape", ())[1:]
        arguments: Any
        arguments, keywords = fx.map_arg(
            (node.args, node.kwargs), lambda each: self._found.get(each, values[each])
        )
        # The size of the batch must not be a constant.
        if (
            node.target is operator.getitem
            and arguments[0].function is aten.native_group_norm.default
        ):
            maps, weight, bias, *_, groups, epsilon = arguments[0].arguments
            return Operation(
                aten.group_norm.default, (maps, groups, weight, bias, epsilon), {}, shape
            )
        if node.target is operator.getitem:
            return replace(arguments[0], shape=shape, pick=arguments[1])
        if node.target in VIEWS:
            return Operation(aten.reshape.default, (arguments[0], [-1, *shape]), {}, shape)
        return Operation(node.target, arguments, keywords, shape)

    def needed_after(self, known: Collection[Operation]) -> list[Operation]:
        """What must run, in order, to get the output from those of the `known` operations."""
        needed = {self.output}
        for operation in reversed(self._found.values()):
            if operation in needed and operation not in known:
                needed.update(operation.inputs)
        return [each for each in self._found.values() if each in needed and each not in known]

    def run(self, operations: list[Operation], values: dict[Operation, Tensor]) -> Tensor:
        for operation in operations:
            values[operation] = operation(*(values[each] for each in operation.inputs))
        return values[self.output]

    def __call__(self, images: Tensor) -> Tensor:
        return self.run(self.operations, {self.input: images})

    @cached_property
    def sha256(self) -> str:
        """Of every operation, setting and weight."""
        numbers = {each: number for number, each in enumerate([self.input, *self.operations])}

        def described(leaf: Any) -> Any:
            if isinstance(leaf, Tensor):
                return leaf.shape, leaf.dtype, sha256(leaf.detach().cpu().numpy())
            return f"operation {numbers[leaf]}" if isinstance(leaf, Operation) else leaf

        lines = [
            (
                str(each.function),
                each.pick,
                map_aggregate((each.arguments, each.keywords), described),
            )
            for each in self.operations
        ]
        return sha256(repr(lines).encode())
