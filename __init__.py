"""SceneMate's entry point for ComfyUI."""

WEB_DIRECTORY = "./web"


def comfy_entrypoint() -> object:
    from .nodes import SceneMate

    return SceneMate()
