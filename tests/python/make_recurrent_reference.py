"""Prints tests/data/recurrent.json: PyTorch's loss and gradients for two recurrent layers on packed sequences."""

import json

import torch
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

torch.manual_seed(0)
torch.set_default_dtype(torch.float64)
LENGTHS, WIDTH, UNITS = torch.tensor([3, 6, 1, 5]), 2, 3
x, y = torch.randn(4, 6, WIDTH).round(decimals=2), torch.randn(4, 6).round(decimals=2)
lstm, gru, head = torch.nn.LSTM(WIDTH, UNITS), torch.nn.GRU(UNITS, UNITS), torch.nn.Linear(UNITS, 2)
with torch.no_grad():
    lstm.bias_hh_l0.zero_()

packed = pack_padded_sequence(x, LENGTHS, batch_first=True, enforce_sorted=False)
raw = head(pad_packed_sequence(gru(lstm(packed)[0])[0], batch_first=True)[0])
normal = torch.distributions.Normal(raw[..., 0], torch.nn.functional.softplus(raw[..., 1]))
log_prob = normal.log_prob(y)[torch.arange(6) < LENGTHS[:, None]]
loss = -log_prob.sum() / len(LENGTHS)
loss.backward()


def entries(part: str) -> dict[str, list[float]]:
    """Kernels are transposed, and a GRU's first two gates change places."""
    order = torch.arange(3 * UNITS).reshape(3, UNITS)[[1, 0, 2]].flatten()
    arrays = {
        "lstm/kernel": getattr(lstm.weight_ih_l0, part).T,
        "lstm/recurrent_kernel": getattr(lstm.weight_hh_l0, part).T,
        "lstm/bias": getattr(lstm.bias_ih_l0, part),
        "gru/kernel": getattr(gru.weight_ih_l0, part)[order].T,
        "gru/recurrent_kernel": getattr(gru.weight_hh_l0, part)[order].T,
        "gru/bias": torch.stack([getattr(gru.bias_ih_l0, part), getattr(gru.bias_hh_l0, part)])[:, order],
        "distribution/kernel": getattr(head.weight, part).T,
        "distribution/bias": getattr(head.bias, part),
    }
    return {path: array.flatten().tolist() for path, array in arrays.items()}


arrays = {"lengths": LENGTHS, "x": x, "y": y, "log_prob": log_prob}
result = {name: array.flatten().tolist() for name, array in arrays.items()}
print(json.dumps(result | {"loss": loss.item(), "weights": entries("data"), "gradients": entries("grad")}))
