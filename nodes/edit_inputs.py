"""Edit Inputs: the `edit` recipe's pictures and prompt as stock types, for any model."""

from typing import Any

from comfy_api.latest import io

from ..models.generation.dialect import Dialect
from ..models.generation.plan import Plan, Request
from ..models.imaging.window import MAX_RESOLUTION, STEP, Window
from ..models.inference.any_model import places_in, plan_for_any_model
from ..models.vision import Subject
from .host import sockets
from .host.bounding_boxes import to_socket
from .host.bystander_inputs import IN_FRONT, bystander_inputs, company_of
from .host.feedback import shown
from .host.hosted_networks import networks

IMAGES = 4  # a window and ObjectMate's three views
USUAL_IMAGES = 2  # most official graphs have two sockets
TASKS = {"insertion": "Insertion", "removal": "Removal", "subject": "New picture"}


class EditInputs(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        prompt, _, pose = sockets.insertion_inputs()[:3]
        return sockets.schema(
            "Edit Inputs",
            "sampling",
            "Gives the pictures and the prompt that any edit model needs. Put that model between this node and Stitch.",
            inputs=[
                sockets.subject_input(optional=True),
                sockets.WindowType.Input(
                    "window",
                    optional=True,
                    tooltip="From Crop Window, whose task says whether to insert or to remove. Without it, the model "
                    "is asked for a new picture of the subject.",
                ),
                prompt,
                pose,
                io.Int.Input(
                    "images",
                    default=USUAL_IMAGES,
                    min=1,
                    max=IMAGES,
                    optional=True,
                    tooltip="How many of the image outputs you connect to the model. The prompt speaks of no others.",
                ),
                io.String.Input(
                    "image_name",
                    default=Dialect.image_name,
                    optional=True,
                    tooltip="What the model calls its first image: 'image 1', 'Picture 1', '<image1>' or "
                    "'<ref_image_0>'. The others count on from that number.",
                ),
                io.String.Input(
                    "box_name",
                    default="",
                    optional=True,
                    tooltip="For a model that is given the box: what it calls the first one, such as '<obj_1>'. Leave "
                    "it empty to show the place with a red outline.",
                ),
                sockets.whole("multiple", STEP, 8, 128, "The sides of all pictures are multiples of this."),
                *_sizes(),
                sockets.view_input(),
                *(one for one in sockets.recipe_inputs() if one.id in ("view_megapixels", "replace_prompt")),
                *bystander_inputs(),
            ],
            outputs=[
                sockets.WindowType.Output("window", tooltip="Give Stitch this one. A new picture has none."),
                io.Image.Output("image_1", tooltip="The window, with the paste or the outline. Or the first view."),
                *(
                    io.Image.Output(f"image_{number}", tooltip="The next view, on white. Empty if there is none.")
                    for number in range(2, IMAGES + 1)
                ),
                io.String.Output("prompt", tooltip="The built-in instruction, and then your prompt."),
                io.BoundingBox.Output("box", tooltip="The placement, in the pixels of image_1."),
                io.Int.Output("width", tooltip="Of the picture to make."),
                io.Int.Output("height", tooltip="Of the picture to make."),
            ],
        )

    @classmethod
    def execute(
        cls,
        subject: Subject | None = None,
        window: Window | None = None,
        images: int = USUAL_IMAGES,
        image_name: str = Dialect.image_name,
        box_name: str = "",
        multiple: int = STEP,
        width: int = 0,
        height: int = 0,
        stand: str = IN_FRONT,
        faces: Any = None,
        **request: Any,
    ) -> io.NodeOutput:
        dialect = Dialect(images, "full", image_name.strip(), box_name.strip(), multiple)
        company = company_of(stand, faces)
        plan = plan_for_any_model(dialect, subject, window, (width, height), company, Request(**request), networks())
        pictures = [*plan.references, *[None] * IMAGES][:IMAGES]
        box = _boxes(plan, subject.name if subject and plan.task != "removal" else "")
        return io.NodeOutput(plan.window, *pictures, plan.prompt, box, *plan.size, ui=_report(plan))


def _sizes() -> list[io.Input]:
    tooltip = "Of a new picture, in pixels. 0 is 1024."
    return [sockets.whole(side, 0, 0, MAX_RESOLUTION, tooltip, STEP) for side in ("width", "height")]


def _boxes(plan: Plan, name: str) -> Any:
    """With the description that Create Bounding Boxes passes on. Crop Image takes only a box by itself."""
    boxes = [[to_socket(box) | {"metadata": {"desc": name}} for box in image] for image in places_in(plan)]
    return boxes[0][0] if sum(map(len, boxes)) == 1 else boxes


def _report(plan: Plan) -> dict[str, Any]:
    count, views = len(plan.references), f"; views {', '.join(plan.views)}" if plan.views else ""
    filled = "only image_1" if count == 1 else f"image_1 to image_{count}"
    batch = (
        f"image_1 is a batch of {plan.batch} windows, and Stitch needs them all. If the model takes only the first, "
        "use one scene and one placement at a time."
    )
    report = f"{TASKS[plan.task]}, {plan.size[0]}×{plan.size[1]}; {filled}{views}"
    return shown([report], [*plan.notes, *[batch] * (plan.batch > 1)])
