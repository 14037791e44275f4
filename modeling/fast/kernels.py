"""Matrix products for inference on a CPU, through oneDNN, in fp32, bf16 or int8.

The operators are private to PyTorch. Each is tried once, and where it is missing, slow or wrong, fp32 runs instead.
"""

from functools import cache

import torch
from torch import Tensor

PRECISIONS = ("fp32", "bf16", "int8")
# Without these instructions bf16 is emulated.
_INSTRUCTIONS = {
    "fp32": ("avx2",),
    "bf16": ("avx512_bf16", "amx_bf16"),
    "int8": ("avx512_vnni", "avx_vnni", "amx_int8"),
}
_TOLERANCES = {"fp32": 1e-5, "bf16": 0.05, "int8": 0.05}
_INT8_MAX, _UINT8_ZERO = 127, 128


def check_precision(precision: str) -> None:
    if precision not in PRECISIONS:
        raise ValueError(f"`precision` must be one of {', '.join(PRECISIONS)}, not {precision!r}.")


def cpu_precision(wanted: str) -> str | None:
    """`wanted`, or else fp32, if this CPU has a kernel for it."""
    return next(filter(has_kernel, (wanted, "fp32")), None)


def has_cuda_bf16() -> bool:
    return torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)


def has_instructions(precision: str) -> bool:
    return any(map(torch.cpu.get_capabilities().get, _INSTRUCTIONS[precision]))


@cache
def has_kernel(precision: str) -> bool:
    inputs, weight = torch.linspace(-9, 9, 8 * 64, dtype=torch.float32, device="cpu").sin().view(2, 4, 64)
    try:
        return has_instructions("fp32" if precision == "int8" else precision) and all(
            torch.allclose(result, inputs @ weight.T, rtol=0, atol=10 * _TOLERANCES[precision])
            for result in (Product(weight, precision)(inputs), unpacked_product(inputs, weight, None))
        )
    except Exception:  # A private operator may change in any way.
        return False


def unpacked_product(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """On more than a few rows this is as fast in fp32 as a `Product`, and it needs no copy of the weights."""
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


class Product:
    """`inputs @ weight.T + bias`, from a copy of `weight` in the kernel's own layout. Inputs and results are fp32."""

    def __init__(self, weight: Tensor, precision: str) -> None:
        self.precision = precision
        weight = weight.detach()
        if precision == "int8":
            # Without VNNI two products are summed in 16 bits, so the weights give up a bit.
            self.scales = _row_scales(weight)[:, 0] * (1 if has_instructions("int8") else 2)
            self.zeros = torch.zeros_like(self.scales, dtype=torch.long)
            self.packed = torch.ops.onednn.qlinear_prepack(
                (weight / self.scales[:, None]).round_().to(torch.int8), None
            )
        else:
            dtype = torch.bfloat16 if precision == "bf16" else torch.float32
            self.packed = torch.ops.mkldnn._reorder_linear_weight(weight.to(dtype).contiguous(), 256)

    def __call__(self, inputs: Tensor, bias: Tensor | None = None) -> Tensor:
        if self.precision == "fp32":
            return unpacked_product(inputs, self.packed, bias)
        if self.precision == "bf16":
            result = unpacked_product(inputs.bfloat16(), self.packed, None).float()
            return result if bias is None else result.add_(bias)
        return self.of_quantised(*quantised(inputs), bias)

    def of_quantised(self, unsigned: Tensor, scales: Tensor, bias: Tensor | None) -> Tensor:
        result = self._int8(unsigned, 1.0)
        return result.mul_(scales) if bias is None else torch.addcmul(bias, result, scales, out=result)

    def of_bounded(self, inputs: Tensor, bound: float) -> Tensor:
        """The product of inputs within ±`bound`, whose int8 scale needs no search. It may be bf16."""
        if self.precision == "int8":
            return self._int8(_unsigned(inputs * (_INT8_MAX / bound)), bound / _INT8_MAX)
        return unpacked_product(inputs.to(self.packed.dtype), self.packed, None)

    def _int8(self, unsigned: Tensor, scale: float) -> Tensor:
        return torch.ops.onednn.qlinear_pointwise.default(
            unsigned,
            scale,
            _UINT8_ZERO,
            self.packed,
            self.scales,
            self.zeros,
            None,
            1.0,
            0,
            torch.float32,
            "none",
            [],
            "",
        )


def quantised(inputs: Tensor) -> tuple[Tensor, Tensor]:
    """Each row has a scale of its own, so that no sentence's rounding depends on its batch."""
    scales = _row_scales(inputs)
    return _unsigned(inputs * scales.reciprocal()), scales


def _unsigned(scaled: Tensor) -> Tensor:
    """The kernel is fast only on unsigned inputs. Flipping the top bit adds 128."""
    return scaled.round_().to(torch.int8).view(torch.uint8).bitwise_xor_(_UINT8_ZERO)


def _row_scales(rows: Tensor) -> Tensor:
    largest = torch.maximum(rows.amax(-1, keepdim=True), rows.amin(-1, keepdim=True).neg_())
    return largest.clamp_(min=1e-12).div_(_INT8_MAX)
