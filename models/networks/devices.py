"""The device, the short float that it is fast in, and the way to it."""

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


def sent(tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    """On the device. After a plain `to`, the host would wait until a GPU has done all the work that it was given."""
    if not tensor.is_cpu or device.type in ("xpu", "mps"):  # there the copy would need the tensor to be kept for it
        return tensor.to(device)
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)
