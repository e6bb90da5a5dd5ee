"""Faster matrix products on x86 processors.

torch sends float32 products to MKL, which runs at half speed on AMD's, and it rearranges bfloat16 weights
on every call. oneDNN ships inside torch, and with weights arranged once it does neither.
"""

from typing import Any

import torch
from torch import Tensor, nn

_TYPICAL_ROWS = 64


class _ArrangedLinear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.arranged = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), _TYPICAL_ROWS)
        self.bias = linear.bias

    def forward(self, inputs: Tensor) -> Tensor:
        if inputs.numel() == inputs.shape[-1]:
            # A lone row is summed in another order, and a reply would change with the size of its batch.
            return self.forward(torch.cat([inputs, inputs], -2))[..., :1, :]
        outputs: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, self.arranged, self.bias, "none", [], "")
        return outputs


def _works(dtype: torch.dtype) -> bool:
    """These operators are the ones that torch's compiler emits, and are not in every build."""
    linear = nn.utils.skip_init(nn.Linear, 16, 16, bias=False, dtype=dtype)  # type: ignore[no-untyped-call]
    linear.weight.data = torch.eye(16, dtype=dtype)
    inputs = torch.arange(32, dtype=dtype).view(2, 16)
    try:
        return torch.equal(_ArrangedLinear(linear)(inputs), inputs)
    except (AttributeError, RuntimeError):
        return False


def use_onednn(model: Any) -> None:
    """Replaces the model's linear layers with equivalent ones, where that is possible and faster."""
    on_x86 = model.device.type == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if not on_x86 or not _works(model.dtype):
        return
    # By name, so that each old layer is freed as it is replaced.
    for name in [name for name, module in model.named_modules() if type(module) is nn.Linear]:
        parent, _, child = name.rpartition(".")
        setattr(model.get_submodule(parent), child, _ArrangedLinear(model.get_submodule(name)))
