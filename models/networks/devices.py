"""The device, and the short float that it is fast in."""

import torch


def default_device() -> torch.device:
    accelerators = {"cuda": torch.cuda, "xpu": torch.xpu, "mps": torch.backends.mps}
    return torch.device(next((name for name, backend in accelerators.items() if backend.is_available()), "cpu"))


def fast_dtype(device: torch.device) -> torch.dtype:
    """bf16 where the hardware has it; emulated, it runs at a third of fp32's speed."""
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device)[0] >= 8
    elif device.type == "xpu":
        native = torch.xpu.is_bf16_supported()
    else:
        native = device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return torch.bfloat16 if native else torch.float32
