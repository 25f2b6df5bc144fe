"""Times training and stepping of LSTMs under a mixture of five normals in four dimensions, beside PyTorch.

Figures are medians of five runs. PyTorch trains with nn.LSTM and fused Adam. It steps with nn.LSTMCell, which is faster
for one input than nn.LSTM, and on one thread. Each step includes a draw.

Usage: sequences.py PATH/TO/bench-sequences [THREADS]
"""

import statistics
import subprocess
import sys
import timeit
from collections.abc import Callable

import torch

WIDTH, COMPONENTS = 4, 5
# Units, layers, batch, steps.
WORKLOADS = [(32, 1, 32, 50), (64, 2, 128, 50), (256, 2, 128, 30)]


def median_seconds(job: Callable[[], None], calls: int) -> float:
    return statistics.median(timeit.repeat(job, number=calls, repeat=6)[1:]) / calls


def parameters(raw: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    locs, scales = raw[..., COMPONENTS:].unflatten(-1, (2, COMPONENTS, WIDTH)).unbind(-3)
    return raw[..., :COMPONENTS], locs, torch.nn.functional.softplus(scales) + 1e-6


def train(units: int, layers: int, batch: int, steps: int) -> float:
    lstm, head = torch.nn.LSTM(WIDTH, units, layers), torch.nn.Linear(units, COMPONENTS * (2 * WIDTH + 1))
    optimizer = torch.optim.Adam([*lstm.parameters(), *head.parameters()], fused=True)
    x, y = torch.randn(2, steps, batch, WIDTH)

    def job() -> None:
        logits, locs, scales = parameters(head(lstm(x)[0]))
        each = (-0.5 * ((y[..., None, :] - locs) / scales).square() - scales.log()).sum(-1)
        optimizer.zero_grad()
        (-(logits.log_softmax(-1) + each).logsumexp(-1).sum() / batch).backward()
        optimizer.step()

    return median_seconds(job, 3)


def step(units: int, layers: int) -> float:
    cells = [torch.nn.LSTMCell(units if k else WIDTH, units) for k in range(layers)]
    head = torch.nn.Linear(units, COMPONENTS * (2 * WIDTH + 1))
    states = [(torch.zeros(units), torch.zeros(units)) for _ in cells]
    draw = torch.zeros(WIDTH)

    def job() -> None:
        nonlocal draw
        for k, cell in enumerate(cells):
            states[k] = cell(draw, states[k])
            draw = states[k][0]
        logits, locs, scales = parameters(head(draw))
        chosen = int(torch.multinomial(logits.softmax(-1), 1))
        draw = torch.normal(locs[chosen], scales[chosen])

    with torch.inference_mode():
        return median_seconds(job, 500)


def main(program: str, threads: str = "1") -> None:
    torch.set_flush_denormal(True)
    for units, layers, batch, steps in WORKLOADS:
        printed = subprocess.check_output([program, *map(str, (units, layers, batch, steps)), threads], text=True)
        our_batch, our_step = map(float, printed.split())
        torch.set_num_threads(int(threads))
        their_batch = train(units, layers, batch, steps)
        torch.set_num_threads(1)
        their_step = step(units, layers)
        print(
            f"{layers} x {units:3}, {batch:3} sequences of {steps}: "
            f"a batch {our_batch * 1e3:6.2f} ms, PyTorch {their_batch * 1e3:6.2f} ({their_batch / our_batch:.2f}x); "
            f"a step {our_step * 1e6:5.1f} us, PyTorch {their_step * 1e6:5.1f} ({their_step / our_step:.1f}x)"
        )


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
