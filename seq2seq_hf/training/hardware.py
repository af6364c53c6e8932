"""Choosing the device and precision by measurement, and sharing work among the processes of a run."""

import itertools
import math
import statistics
import time

import numpy as np
import torch
from accelerate import PartialState
from accelerate.utils import broadcast_object_list
from torch import nn

from seq2seq_hf.errors import UserError
from seq2seq_hf.training.recipe import Recipe

# In batch tokens times width squared. Below it, a CPU spends more on compiling bf16 kernels than they save.
_MIN_BF16_WORK = 30e6
_TYPICAL_LENGTH = 20  # tokens in a row
_STEP_OVERHEAD = 1.3  # padding and the optimizer, relative to the forward and backward pass


def select_device(use_cpu: bool | None) -> torch.device:
    """Return the device type to train on. Apple's MPS needs `use_cpu=False`: it is slower on models this small."""
    accelerator = None if use_cpu else torch.accelerator.current_accelerator(check_available=True)
    if accelerator is None or (accelerator.type == "mps" and use_cpu is None):
        return torch.device("cpu")
    return accelerator


def describe_hardware(use_cpu: bool) -> str:
    """Return, for example, `2 × 4 CPU threads` or `cuda`."""
    thread_count, process_count = torch.get_num_threads(), PartialState().num_processes
    device = f"{thread_count} CPU thread{'s' * (thread_count > 1)}" if use_cpu else select_device(use_cpu).type
    return f"{process_count} × {device}" if process_count > 1 else device


def measure_throughput(model: nn.Module, batch_tokens: int, device: torch.device) -> float:
    """Estimate the target tokens per second at which `model` trains, from three forward and backward passes."""
    ids = torch.full((max(batch_tokens // _TYPICAL_LENGTH, 1), _TYPICAL_LENGTH), 4, device=device)
    model.to(device).train()
    durations = []
    for _ in range(3):
        started_at = time.perf_counter()
        model(ids, labels=ids).loss.backward()
        _synchronize(device)
        durations.append(time.perf_counter() - started_at)
    return ids.numel() / (_STEP_OVERHEAD * min(durations))


def select_bf16(recipe: Recipe, batch_tokens: int | None, width: int, device: torch.device) -> bool:
    """Decide on bf16 by trial: on most CPUs a bf16 LSTM is emulated slowly, or fails."""
    token_count = (batch_tokens or (recipe.batch_size or 0) * _TYPICAL_LENGTH) / recipe.accumulation
    is_small = device.type == "cpu" and token_count * width**2 < _MIN_BF16_WORK
    if recipe.bf16 is False or (recipe.bf16 is None and is_small):
        return False
    is_supported = _time_lstm(device, torch.bfloat16) < math.inf
    if recipe.bf16 and not is_supported:
        raise UserError(f"This machine's {device.type} cannot train an LSTM in bf16. Leave out the bf16 setting.")
    # Interleaved, since a shared machine's speed can halve at any moment.
    ratios = (_time_lstm(device, torch.bfloat16) / _time_lstm(device, torch.float32) for _ in range(7))
    return recipe.bf16 or (is_supported and statistics.median(ratios) < 0.9)


def _time_lstm(device: torch.device, dtype: torch.dtype) -> float:
    """Return the seconds of one pass, or infinity if it fails or autocast picks fp16, whose gradients underflow."""
    layer, inputs = nn.LSTM(256, 256, device=device), torch.ones(10, 128, 256, device=device)
    started_at = time.perf_counter()
    try:
        with torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
            outputs, _ = layer(inputs)
        outputs.float().sum().backward()
    except RuntimeError:
        return math.inf
    _synchronize(device)
    return math.inf if outputs.dtype == torch.float16 else time.perf_counter() - started_at


def _synchronize(device: torch.device) -> None:
    if device.type != "cpu":
        torch.accelerator.synchronize()


def initialize_processes(use_cpu: bool | None) -> PartialState:
    """Join the process group that torchrun or accelerate started, if any."""
    return PartialState(cpu=select_device(use_cpu).type == "cpu")


def broadcast_object[Value](value: Value) -> Value:
    """Return the main process's `value`."""
    return broadcast_object_list([value])[0]


def get_process_shard(items: list) -> list:
    """Return this process's contiguous shard of `items`. Shards do not overlap."""
    state = PartialState()
    bounds = list(itertools.pairwise(np.linspace(0, len(items), state.num_processes + 1).astype(int)))
    return items[slice(*bounds[state.process_index])]
