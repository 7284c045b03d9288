"""Calling functions and framework retrievers in one way. No framework is imported."""

import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

_QUERY_NAMES = ("query", "q", "question", "text", "query_text")
_VECTOR_NAMES = ("vector", "query_vector", "embedding", "query_embedding")
_K_NAMES = (
    *("k", "top_k", "topk", "top_n", "top", "similarity_top_k", "limit", "n", "size", "depth"),
    *("count", "rows", "n_results", "num_results", "max_results", "num_hits"),
)
_INPUT_ROLES = dict.fromkeys(_QUERY_NAMES, "query") | dict.fromkeys(_VECTOR_NAMES, "vector")
_DEPTH_ATTRIBUTES = (
    "k",
    "top_k",
    "top_k_results",
    "top_n",
    "similarity_top_k",
    "_similarity_top_k",
)
_INNER_ATTRIBUTES = (
    *("bound", "retriever", "base_retriever", "base_compressor"),
    *("retrievers", "_retrievers", "_vector_retriever"),
    *("_retriever", "_query_engine", "_node_postprocessors", "pipeline"),
)
_LANGCHAIN_K, _LANGCHAIN_FETCH_K = 4, 20


class Call(NamedTuple):
    query: str
    k: int
    vector: list[float] | None
    args: dict[str, Any]


Search = Callable[[Call], Any]


def adapt(target: Any) -> Search:
    if inspect.isclass(target) or (inspect.isfunction(target) and not _parameters(target)):
        target = target()  # a factory
    if hasattr(target, "invoke"):
        return _with_depth(target, lambda call: target.invoke(call.query, **call.args))
    if hasattr(target, "retrieve"):
        return _with_depth(target, _llamaindex(target.retrieve))
    if _is_pipeline(target):
        return _with_depth(target, _haystack_pipeline(target))
    if hasattr(target, "run"):
        return _haystack(target)
    if callable(target):
        return _function(target)
    raise TypeError(f"a {type(target).__name__} is neither a function nor a retriever")


def _parameters(function: Any) -> list[inspect.Parameter]:
    return list(inspect.signature(function).parameters.values())


def _function(function: Any) -> Search:
    """Parameters are known by name. Failing that, the first is the query and the second is k."""
    parameters = [
        p for p in _parameters(function) if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]
    roles = _INPUT_ROLES | dict.fromkeys(_K_NAMES, "k")

    def search(call: Call) -> Any:
        if not parameters:
            return function(call.query, **call.args)
        positional, keywords = [], dict(call.args)
        for place, parameter in enumerate(parameters):
            required = parameter.default is parameter.empty
            by_place = "query" if place == 0 else "k" if place == 1 and required else None
            role = roles.get(parameter.name, by_place)
            if role is None or parameter.name in keywords:
                continue
            if (value := getattr(call, role)) is None and required:
                raise TypeError(f"`{parameter.name}` needs a vector; set `embed`")
            if parameter.kind is parameter.POSITIONAL_ONLY or (
                place == 0 and role == "query" and parameter.kind is not parameter.KEYWORD_ONLY
            ):
                positional.append(value)
            elif value is not None:
                keywords[parameter.name] = value
        return function(*positional, **keywords)

    return search


def _llamaindex(retrieve: Any) -> Search:
    """A query engine hands its argument to its rerankers, which cannot read plain text."""
    schema = sys.modules.get("llama_index.core.schema")
    if not schema or "query_bundle" not in inspect.signature(retrieve).parameters:
        return _function(retrieve)
    return lambda call: retrieve(schema.QueryBundle(call.query, embedding=call.vector), **call.args)


def _haystack(component: Any) -> Search:
    if hasattr(component, "warm_up"):
        component.warm_up()
    if names := getattr(component, "input_mapping", None):  # a SuperComponent
        run = _with_depth(component, lambda call: component.run(**_inputs(names, call) | call.args))
    else:
        run = _function(component.run)

    def search(call: Call) -> Any:
        result = run(call)
        return result.get("documents", result) if isinstance(result, dict) else result

    return search


def _is_pipeline(target: Any) -> bool:
    return hasattr(target, "walk") and hasattr(target, "graph")


def _haystack_pipeline(pipeline: Any) -> Search:
    """Gives the last documents in the pipeline, or each branch's by name if it ends in several."""
    outputs = pipeline.outputs(include_components_with_connected_outputs=True)
    rankers = {name for name, sockets in outputs.items() if "documents" in sockets}
    if not rankers:
        raise TypeError("no component of the pipeline has the output `documents`")
    upstream = _upstream(pipeline.graph, rankers)
    last = rankers - upstream or rankers
    # What comes later, such as a generator, costs time and money and changes no hit.
    for name in set(pipeline.graph) - upstream - rankers:
        pipeline.remove_component(name)
    pipeline.warm_up()
    inputs = pipeline.inputs()

    def search(call: Call) -> Any:
        if unknown := sorted(call.args.keys() - inputs.keys()):
            raise TypeError(f"`args` takes the components {', '.join(inputs)}, not {unknown[0]}")
        data = {name: _inputs(inputs[name], call) | call.args.get(name, {}) for name in inputs}
        result = pipeline.run(data, include_outputs_from=last)
        found = {name: result.get(name, {}).get("documents") for name in sorted(last)}
        return found if len(found) > 1 else found.popitem()[1]

    return search


def _upstream(graph: Any, names: Iterable[str]) -> set[str]:
    """The components that feed these, directly or not."""
    found: set[str] = set()
    waiting = list(names)
    while waiting:
        senders = set(graph.predecessors(waiting.pop())) - found
        found |= senders
        waiting += senders
    return found


def _inputs(names: Iterable[str], call: Call) -> dict[str, Any]:
    """The query and its vector, under those of the names that stand for them."""
    values = {name: getattr(call, _INPUT_ROLES[name]) for name in names if name in _INPUT_ROLES}
    return {name: value for name, value in values.items() if value is not None}


def _with_depth(retriever: Any, search: Search) -> Search:
    """These frameworks keep k on the object, as low as 2, and may ignore a k that is passed."""
    limits = list(_limits(retriever, set()))

    def deep_search(call: Call) -> Any:
        for change, own in limits:
            change(max(own, call.k))
        return search(call)

    return deep_search


def _limits(retriever: Any, seen: set[int]) -> Iterator[tuple[Callable[[int], None], int]]:
    """Each limit on results, here and in wrapped retrievers: how to change it, and its value."""
    if id(retriever) in seen:
        return
    seen.add(id(retriever))
    attributes = getattr(retriever, "__dict__", {})
    if isinstance(options := attributes.get("search_kwargs"), dict):
        yield partial(options.__setitem__, "k"), options.get("k", _LANGCHAIN_K)
        if attributes.get("search_type") == "mmr":
            fetched = options.get("fetch_k", _LANGCHAIN_FETCH_K)
            yield partial(options.__setitem__, "fetch_k"), fetched
    for name in _DEPTH_ATTRIBUTES:
        # Written past any setter, since a model may be frozen.
        if type(own := getattr(retriever, name, None)) is int:
            yield partial(attributes.__setitem__, name), own
    for inner in filter(None, map(attributes.get, _INNER_ATTRIBUTES)):
        for part in inner if isinstance(inner, list) else [inner]:
            yield from _limits(part, seen)
    if _is_pipeline(retriever):
        for _, component in retriever.walk():
            yield from _limits(component, seen)
