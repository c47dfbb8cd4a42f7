"""The pack's own socket types, and the inputs that several nodes share."""

from typing import Any

from comfy_api.latest import io

from ...models.generation.plan import Request
from ...models.generation.presets import AUTO, PRESETS
from ...models.imaging.composite import SOFTNESS
from ...models.imaging.window import MAX_RESOLUTION, REACH, STEP

SubjectType = io.Custom("SCENEMATE_SUBJECT")
PlacementType = io.Custom("SCENEMATE_PLACEMENT")
WindowType = io.Custom("SCENEMATE_WINDOW")
EncoderType = io.Custom("SCENEMATE_ENCODER")
LibraryType = io.Custom("SCENEMATE_LIBRARY")

# For nodes that look up the graph, to see which files a model came from or to expand.
IN_GRAPH = [io.Hidden.unique_id, io.Hidden.dynprompt]
MODELS_OWN = -1  # a guidance that leaves the choice to the preset


def schema(name: str, category: str, description: str, **fields: Any) -> io.Schema:
    # Where ComfyUI can, it then repeats the report of a node that it has cached.
    if hasattr(io.Schema, "has_intermediate_output"):
        fields["has_intermediate_output"] = True
    return io.Schema(
        node_id="SceneMate" + name.replace(" ", ""),
        display_name=f"{name} (SceneMate)",
        category=f"SceneMate/{category}",
        description=description,
        **fields,
    )


def whole(name: str, default: int, low: int, high: int, tooltip: str, step: int = 1) -> io.Input:
    """An advanced whole-number input."""
    return io.Int.Input(
        name, default=default, min=low, max=high, step=step, tooltip=tooltip, optional=True, advanced=True
    )


def amount(name: str, default: float, low: float, high: float, tooltip: str, advanced: bool = True) -> io.Input:
    return io.Float.Input(
        name, default=default, min=low, max=high, step=0.05, tooltip=tooltip, optional=True, advanced=advanced
    )


def scene_inputs() -> list[io.Input]:
    return [
        io.Image.Input("scene", tooltip="The photo to put the subject in."),
        io.Mask.Input(
            "mask",
            optional=True,
            tooltip="Where the subject goes. Each region gets a subject. From Box Mask, or the Mask Editor.",
        ),
        io.Mask.Input(
            "protect",
            optional=True,
            tooltip="What must not change, such as things in front. White stays. You can paint it in the Mask Editor.",
        ),
    ]


def placement_input() -> io.Input:
    tooltip = "From Place Subject: the box, turn, shadow and light. With a mask too, the mask says where."
    return PlacementType.Input("placement", optional=True, tooltip=tooltip)


def subject_input(optional: bool = False) -> io.Input:
    return SubjectType.Input("subject", optional=optional, tooltip="From Load References or Subject From Images.")


def photos_input(remark: str, advanced: bool = False) -> io.Input:
    where = "One photo or folder a line, in ComfyUI's input folder"
    return io.String.Input(
        "photos", multiline=True, default="", placeholder=where, tooltip=f"{where}. {remark}", advanced=advanced
    )


def encoder_input() -> io.Input:
    return EncoderType.Input("encoder", optional=True, tooltip="From Load Encoder. Without it, the default is used.")


def box_input(tooltip: str) -> io.Input:
    return io.BoundingBox.Input("box", optional=True, socketless=False, force_input=True, tooltip=tooltip)


def window_input() -> io.Input:
    return WindowType.Input("window", tooltip="From Crop Window.")


def model_inputs(optional: bool = False) -> list[io.Input]:
    without = " Without one, the subject is pasted." if optional else ""
    return [
        io.Model.Input("model", optional=optional, tooltip=f"The diffusion model.{without}"),
        io.Clip.Input("clip", optional=optional, tooltip="The model's text encoder."),
        io.Vae.Input("vae", optional=optional, tooltip="The model's VAE."),
    ]


def prompt_inputs(tooltip: str) -> list[io.Input]:
    return [
        io.String.Input("prompt", multiline=True, default="", optional=True, tooltip=tooltip),
        io.Combo.Input(
            "preset",
            options=[AUTO, *PRESETS],
            default=AUTO,
            optional=True,
            tooltip="Which model this is. auto goes by its architecture and file name, and asks when they don't tell.",
        ),
    ]


def insertion_inputs() -> list[io.Input]:
    return [
        *prompt_inputs("Added to the built-in instruction, as in 'lying on its side'. May be empty."),
        io.Combo.Input(
            "pose",
            options=["auto", "keep", "free"],
            default=Request.pose,
            optional=True,
            tooltip="keep: the model finishes a paste, so a product stays exact. free: it may turn the subject. auto "
            "keeps an object and frees a person.",
        ),
    ]


def generation_inputs() -> list[io.Input]:
    tooltip = "Of the picture, in pixels. 0 is the model's own."
    return [
        *prompt_inputs("The scene to show the subject in, as in 'On a beach at sunset'."),
        *(
            io.Int.Input(side, default=0, min=0, max=MAX_RESOLUTION, step=STEP, optional=True, tooltip=tooltip)
            for side in ("width", "height")
        ),
    ]


def family_inputs() -> list[io.Input]:
    """What only one family takes."""
    return [
        io.StyleModel.Input("style_model", optional=True, tooltip="Redux, for the Insert Anything LoRA alone."),
        io.ClipVision.Input("clip_vision", optional=True, tooltip="SigLIP, for the Insert Anything LoRA alone."),
        amount("relight", Request.relight, 0, 1, "SD1.5 and SDXL: how far the model may change the subject's light."),
    ]


def recipe_inputs(ranked: bool = False) -> list[io.Input]:
    several = "How many different results to sample at once." + " The most faithful comes first." * ranked
    return [
        whole("steps", 0, 0, 200, "Sampling steps. 0 is the model's own number."),
        whole("candidates" if ranked else "variants", 1, 1, 64, several),
        whole("max_views", Request.max_views, 1, 8, "The most views that the model sees; the most different are used."),
        amount("view_megapixels", 0, 0, 8, "For all views together. 0 gives the model the sizes that it was made for."),
        io.Boolean.Input(
            "replace_prompt",
            default=False,
            optional=True,
            advanced=True,
            tooltip="Send the prompt alone, without the built-in instruction, as a LoRA's trigger phrase needs.",
        ),
    ]


def removal_inputs() -> list[io.Input]:
    return [
        *prompt_inputs("For an edit model: added to the built-in instruction, as in 'It is a red car'. May be empty."),
        *(one for one in recipe_inputs() if one.id in ("steps", "variants", "replace_prompt")),
    ]


def guidance_inputs(advanced: bool) -> list[io.Input]:
    return [
        amount("text_guidance", MODELS_OWN, -1, 30, "γtxt, the usual cfg. -1 is the model's own.", advanced),
        amount(
            "reference_guidance",
            MODELS_OWN,
            -1,
            10,
            "γI: above 1, the result is pushed towards the subject, for one more pass a step. -1 is the model's own.",
            advanced,
        ),
    ]


def view_input(advanced: bool = True) -> io.Input:
    tooltip = "The view to paste, as Load References numbers them. 0 takes the one that suits the place."
    return io.Int.Input("view", default=0, min=0, max=99, step=1, tooltip=tooltip, optional=True, advanced=advanced)


def reach_input(advanced: bool = True) -> io.Input:
    tooltip = "How far shadows and reflections may go, in sizes of the placement. Nothing beyond changes."
    return amount("reach", REACH, 0, 4, tooltip, advanced)


def resolution_input(default: int, tooltip: str = "") -> io.Input:
    tooltip = f"The window has as many pixels as a square with this side. {tooltip}".strip()
    return whole("resolution", default, 0 if default == 0 else 4 * STEP, MAX_RESOLUTION, tooltip, STEP)


def softness_input() -> io.Input:
    return amount("softness", SOFTNESS, 0, 1, "The outer share of the reach over which any change fades out.")


def detail_input() -> io.Input:
    tooltip = "With pose keep: how much of your photo's own detail goes back on the subject, wherever it surely fits."
    return amount("detail", 1, 0, 1, tooltip)


def seed_input(after_run: bool | str = True) -> io.Input:
    """By default the frontend changes it after each run."""
    return io.Int.Input(
        "seed",
        default=0,
        min=0,
        max=2**64 - 1,
        control_after_generate=after_run,
        optional=True,
        tooltip="The same seed gives the same result.",
    )


def result_inputs() -> list[io.Input]:
    return [
        io.Image.Input("scene", tooltip="The photo as it was."),
        io.Image.Input("image", tooltip="The result, also after Restore Detail."),
        io.Mask.Input("matte", tooltip="From Insert, Stitch or Paste."),
        io.Mask.Input("shadow", tooltip="From the same node."),
    ]


def composite_outputs() -> list[io.Output]:
    return [
        io.Image.Output("image", tooltip="The scene with the subject in it, at the scene's size."),
        io.Mask.Output("matte", tooltip="The subject alone, without its shadow or reflection."),
        io.Mask.Output("shadow", tooltip="The share of its light that the scene lost."),
        io.Mask.Output("protect", tooltip="The subject and all that was protected, for the next insertion in a chain."),
    ]
