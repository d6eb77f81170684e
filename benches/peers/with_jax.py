"""Train a list of runs in JAX: python with_jax.py RUNS.json [processes | vmap]

A whole run, evaluation included, is one compiled program of scans. The rates are traced, so only
another activation needs another program. `processes` gives each core a process that trains one run
at a time; `vmap` trains a program's runs together and leaves the cores to XLA.
"""

import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import workload
from jax import Array, lax
from workload import TRAIN, Run, Scores, Share

Weights = dict[str, Array]
Activation = Callable[[Array], Array]
Program = Callable[..., Array]
# The weights, Adam's two moments, and the number of steps taken.
State = tuple[Weights, Weights, Weights, Array]


def linear(w: Weights, name: str, x: Array) -> Array:
    return x @ w[f"{name}.weight"] + w[f"{name}.bias"]


def norm(w: Weights, name: str, x: Array) -> Array:
    centred = x - x.mean(-1, keepdims=True)
    scale = lax.rsqrt((centred * centred).mean(-1, keepdims=True) + 1e-5)
    return centred * scale * w[f"{name}.weight"] + w[f"{name}.bias"]


def mlp(w: Weights, x: Array, activation: Activation) -> Array:
    return linear(w, "head", activation(linear(w, "fc2", activation(linear(w, "fc1", x)))))


def rnn(w: Weights, x: Array, activation: Activation) -> Array:
    def cell(state: Array, given: Array) -> tuple[Array, None]:
        own = linear(w, "state", state)  # [B, 192]: reset, update, candidate
        reset, update = jnp.split(jax.nn.sigmoid(given[:, :128] + own[:, :128]), 2, -1)
        candidate = jnp.tanh(given[:, 128:] + reset * own[:, 128:])
        return candidate + update * (state - candidate), None

    last, _states = lax.scan(cell, jnp.zeros((len(x), 64)), linear(w, "input", x.swapaxes(0, 1)))
    return linear(w, "head", last)


def transformer(w: Weights, x: Array, activation: Activation) -> Array:
    x = (linear(w, "embed", x) + w["positions"]).reshape(-1, 32)  # [B * T, 32]

    def finish(block: str, x: Array, attended: Array) -> Array:
        x = x + linear(w, f"{block}.out", attended.swapaxes(1, 2).reshape(-1, 32))
        hidden = activation(linear(w, f"{block}.fc1", norm(w, f"{block}.norm2", x)))
        return x + linear(w, f"{block}.fc2", hidden)

    qkv = linear(w, "1.qkv", norm(w, "1.norm1", x))
    q, k, v = qkv.reshape(-1, 32, 3, 2, 16).transpose(2, 0, 3, 1, 4)  # [B, heads, T, 16]
    x = finish("1", x, jax.nn.softmax(q @ k.swapaxes(-1, -2) / 4) @ v)

    # As in ours, the last block has a query for the last token alone.
    normed = norm(w, "2.norm1", x)
    q = linear(w, "2.q", normed[31::32]).reshape(-1, 2, 1, 16)
    k, v = linear(w, "2.kv", normed).reshape(-1, 32, 2, 2, 16).transpose(2, 0, 3, 1, 4)
    attended = jax.nn.softmax(q @ k.swapaxes(-1, -2) / 4) @ v  # [B, heads, 1, 16]
    return linear(w, "head", finish("2", x[31::32], attended))


def gelu(x: Array) -> Array:
    """The exact form. jax.nn.gelu gets it from erfc, which is slower on a CPU."""
    return 0.5 * x * (1 + lax.erf(x * 0.5**0.5))


# Each track's model, and how many examples it evaluates at once to stay in cache.
MODELS = {"tabular": (mlp, 1400), "dynamics": (rnn, 350), "sequence": (transformer, 70)}


def adam(state: State, gradients: Weights, rate: Array) -> State:
    w, first, second, step = state
    step += 1
    first = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, first, gradients)
    second = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, second, gradients)
    size, unbias = rate / (1 - 0.9**step), 1 / (1 - 0.999**step)
    w = jax.tree.map(lambda p, m, v: p - size * m / (jnp.sqrt(v * unbias) + 1e-8), w, first, second)
    return w, first, second, step


def train(
    like: Run, w: Weights, x: Array, y: Array, held_out: Array, orders: Array, rates: Array
) -> Array:
    """The predictions for `held_out`, for any run with the shapes and activation of `like`."""
    forward, evaluation_batch = MODELS[like.track]
    model = partial(forward, activation=gelu if like.arm == "gelu" else jax.nn.relu)
    size, full = like.batch_size, TRAIN // like.batch_size

    def step(state: State, batch: tuple[Array, Array]) -> tuple[State, None]:
        rows, rate = batch
        share = (rows >= 0)[:, None] / (rows >= 0).sum()
        gradient = jax.grad(lambda w: (share * (model(w, x[rows]) - y[rows]) ** 2).sum())
        return adam(state, gradient(state[0]), rate), None

    def epoch(state: State, plan: tuple[Array, Array]) -> tuple[State, None]:
        order, rates = plan
        state, _ = lax.scan(step, state, (order[: full * size].reshape(full, size), rates[:full]))
        return step(state, (order[full * size :], rates[-1])) if TRAIN % size else (state, None)

    zeros = jax.tree.map(jnp.zeros_like, w)
    state = (w, zeros, zeros, jnp.zeros(()))
    if like.track == "sequence":
        state, _ = lax.scan(epoch, state, (orders, rates))
    else:
        # For a cheap model, masking a padded last batch costs less than compiling a second step.
        padded = jnp.pad(orders, ((0, 0), (0, -TRAIN % size)), constant_values=-1)
        state, _ = lax.scan(step, state, (padded.reshape(-1, size), rates.ravel()))
    batches = held_out.reshape(-1, evaluation_batch, *held_out.shape[1:])
    return lax.map(partial(model, state[0]), batches).reshape(-1, 1)


def arguments(run: Run) -> tuple[Any, ...]:
    (x, y), (held_out, _) = workload.data(run.track, run.seed)
    w = workload.weights(run.track, run.seed)
    w = {name: v.T if name.endswith("weight") else v for name, v in w.items()}  # [inputs, outputs]
    rates = workload.rates(run).astype(np.float32)
    return w, x, y, held_out, workload.orders(run.seed, run.epochs), rates


def compiled(like: Run, given: tuple[Any, ...], stacked: bool) -> tuple[Program, float]:
    """The program, and the seconds that tracing and compiling it took."""
    start, function = time.perf_counter(), partial(train, like)
    lowered = jax.jit(jax.vmap(function) if stacked else function).lower(*given)
    # XLA's older emitters take about half as long to compile, which decides a short study.
    options = {} if like.track == "sequence" else {"xla_cpu_use_fusion_emitters": False}
    return lowered.compile(options), time.perf_counter() - start


def in_processes(runs: list[Run], groups: list[list[int]]) -> list[Share]:
    queues = [(group, workload.Counter(len(group))) for group in groups]

    def work(number: int) -> Share:
        scores: Scores = {}
        compiling, run_seconds = 0.0, 0.0
        first = number % len(queues)
        for group, counter in queues[first:] + queues[:first]:
            # Helping another worker pays only if it would still be busy after we have compiled.
            is_served = 0 < counter.left() < len(group)
            if not counter.left() or (is_served and counter.left() * run_seconds < compiling):
                continue
            like = runs[group[0]]
            program, seconds = compiled(like, arguments(like), stacked=False)
            compiling += seconds
            for index in (group[place] for place in iter(counter.take, None)):
                start = time.perf_counter()
                predictions = np.asarray(program(*arguments(runs[index])))
                scores[index] = workload.scores(runs[index], predictions)
                run_seconds = time.perf_counter() - start
        return scores, compiling

    jax.config.update("jax_cpu_enable_async_dispatch", False)
    return workload.on_each_core(work)


def with_vmap(runs: list[Run], groups: list[list[int]]) -> list[Share]:
    def work(group: list[int]) -> Share:
        stacked = jax.tree.map(lambda *each: np.stack(each), *(arguments(runs[i]) for i in group))
        program, seconds = compiled(runs[group[0]], stacked, stacked=True)
        predictions = zip(group, np.asarray(program(*stacked)), strict=True)
        return {index: workload.scores(runs[index], own) for index, own in predictions}, seconds

    with ThreadPoolExecutor() as pool:
        return list(pool.map(work, groups))


def main() -> None:
    runs = workload.read_runs(Path(sys.argv[1]))
    strategy = {"processes": in_processes, "vmap": with_vmap}[(sys.argv[2:] or ["processes"])[0]]
    groups: dict[object, list[int]] = {}
    for index, run in enumerate(runs):
        program = (run.track, run.arm == "gelu", run.epochs, run.batch_size)
        groups.setdefault(program, []).append(index)
    workload.finish(strategy(runs, list(groups.values())))


if __name__ == "__main__":
    main()
