"""Train a list of runs in eager PyTorch: python with_pytorch.py RUNS.json

A process for each core, one thread each, fused Adam, and no data loader. Models are plain functions
and Adam's kernel is called directly: torch.optim would add the import of the compiler, and
nn.Module a cost for each call.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import torch
import torch.nn.functional as F
import workload
from torch import Tensor
from workload import Run

Weights = dict[str, Tensor]
Activation = Callable[[Tensor], Tensor]


def linear(w: Weights, name: str, x: Tensor) -> Tensor:
    return F.linear(x, w[f"{name}.weight"], w[f"{name}.bias"])


def norm(w: Weights, name: str, x: Tensor) -> Tensor:
    return torch.layer_norm(x, (32,), w[f"{name}.weight"], w[f"{name}.bias"])


def mlp(w: Weights, x: Tensor, activation: Activation) -> Tensor:
    return linear(w, "head", activation(linear(w, "fc2", activation(linear(w, "fc1", x)))))


def rnn(w: Weights, x: Tensor, _: Activation) -> Tensor:
    """The operation behind nn.GRU."""
    cell = [w["input.weight"], w["state.weight"], w["input.bias"], w["state.bias"]]
    _states, last = torch.gru(x, x.new_zeros(1, len(x), 64), cell, True, 1, 0.0, False, False, True)
    return linear(w, "head", last[0])


def transformer(w: Weights, x: Tensor, activation: Activation) -> Tensor:
    x = (linear(w, "embed", x) + w["positions"]).view(-1, 32)  # [B * T, 32]

    def finish(block: str, x: Tensor, attended: Tensor) -> Tensor:
        x = x + linear(w, f"{block}.out", attended.transpose(1, 2).reshape(-1, 32))
        hidden = activation(linear(w, f"{block}.fc1", norm(w, f"{block}.norm2", x)))
        return x + linear(w, f"{block}.fc2", hidden)

    qkv = linear(w, "1.qkv", norm(w, "1.norm1", x))
    q, k, v = (part.transpose(1, 2) for part in qkv.view(-1, 32, 3, 2, 16).unbind(2))
    x = finish("1", x, F.scaled_dot_product_attention(q, k, v))  # from [B, heads, T, 16]

    # As in ours, the last block has a query for the last token alone.
    normed = norm(w, "2.norm1", x)
    q = linear(w, "2.q", normed[31::32]).view(-1, 2, 1, 16)
    kv = linear(w, "2.kv", normed).view(-1, 32, 2, 2, 16)
    k, v = (part.transpose(1, 2) for part in kv.unbind(2))
    return linear(w, "head", finish("2", x[31::32], F.scaled_dot_product_attention(q, k, v)))


# Each track's model, and how many examples it evaluates at once to stay in cache.
MODELS = {"tabular": (mlp, 1400), "dynamics": (rnn, 350), "sequence": (transformer, 64)}


def train(run: Run) -> list[float]:
    model, evaluation_batch = MODELS[run.track]
    activation = F.gelu if run.arm == "gelu" else torch.relu
    examples, (held_out, _) = workload.data(run.track, run.seed)
    inputs, targets = map(torch.from_numpy, examples)
    initial = workload.weights(run.track, run.seed)
    w = {name: torch.tensor(values, requires_grad=True) for name, values in initial.items()}
    parameters, detached = list(w.values()), [tensor.detach() for tensor in w.values()]
    first, second = ([torch.zeros_like(tensor) for tensor in detached] for _ in range(2))
    step = torch.zeros(())
    steps, one = [step] * len(parameters), torch.ones(())

    orders = torch.from_numpy(workload.orders(run.seed, run.epochs))
    for order, rates in zip(orders, workload.rates(run).tolist(), strict=True):
        xs, ys = inputs[order].split(run.batch_size), targets[order].split(run.batch_size)
        for x, y, rate in zip(xs, ys, rates, strict=True):
            gradients = torch.autograd.grad(F.mse_loss(model(w, x, activation), y), parameters)
            step.add_(one)
            torch._fused_adam_(
                *(detached, gradients, first, second, [], steps),
                lr=rate,
                beta1=0.9,
                beta2=0.999,
                weight_decay=0.0,
                eps=1e-8,
                amsgrad=False,
                maximize=False,
            )

    with torch.inference_mode():
        batches = torch.from_numpy(held_out).split(evaluation_batch)
        return workload.scores(run, torch.cat([model(w, x, activation) for x in batches]).numpy())


def main() -> None:
    runs = workload.read_runs(Path(sys.argv[1]))
    counter = workload.Counter(len(runs))
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    workload.finish(
        workload.on_each_core(lambda _: ({i: train(runs[i]) for i in iter(counter.take, None)}, 0))
    )


if __name__ == "__main__":
    main()
