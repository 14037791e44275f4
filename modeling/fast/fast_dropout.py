"""Dropout that draws its masks several times as fast on a CPU, where PyTorch spends 64 random bits on each value."""

from math import ceil

import torch
from torch import Tensor, nn

_LEVELS = 256


class FastDropout(nn.Dropout):
    """On a CPU each value gets one random byte, so the probability is rounded to a multiple of 1/256."""

    def forward(self, input: Tensor) -> Tensor:
        dropped = round(self.p * _LEVELS)
        if not (self.training and input.is_cpu and 0 < dropped < _LEVELS) or torch.compiler.is_compiling():
            return super().forward(input)
        bits = torch.empty(ceil(input.numel() / 8), dtype=torch.int64, device="cpu").random_(-(2**63), None)
        draws = bits.view(torch.int8)[: input.numel()].view(input.shape).to(input.dtype)
        return input * draws.ge_(dropped - _LEVELS // 2).mul_(_LEVELS / (_LEVELS - dropped))
