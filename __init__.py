"""SceneMate's entry point for ComfyUI."""


def comfy_entrypoint() -> object:
    from .nodes import SceneMate

    return SceneMate()
