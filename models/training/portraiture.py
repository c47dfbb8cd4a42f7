"""AddMe's two stages, and an inpainting model for a built-in base to carry them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch.nn import functional

from ..arrays import Size, resize, size_of
from ..datasets.examples import TRAIN, Example, packed, unpacked
from ..generation.recipes.addme import PROMPT, blanked
from ..generation.reference_attention import scene_channels
from ..imaging.box import Box
from ..imaging.masks import box_mask, shape_mask
from ..imaging.pixels import blur
from ..inference.diffusion_model import Condition
from ..io.tensor_files import Tensors
from ..vision.people.face import on_black
from .denoising import Denoising, Draw

PEOPLE_TASKS = "addme", "inpainting"
FREE_SHAPE = 0.5  # the paper's share of masks that are a shape and no box
ROOM = 2.4  # a window's side, in sizes of the person: about what Crop Window gives
# The paper names these augmentations, and gives no amounts. Half the faces are mirrored, and half are blurred.
TURN, EXPOSURE, TINT, SIDE_LIGHT, BLUR = 20, 0.25, 0.04, 0.2, 0.012  # degrees; log gains; in sides of the picture


@dataclass(frozen=True, eq=False)
class PersonDraw(Draw):
    """Its condition lacks the scene and the face, which change with every draw and are encoded a batch at a time."""

    image: torch.Tensor  # H×W×3
    mask: torch.Tensor
    face: torch.Tensor | None


class Portraiture(Denoising):
    def draw(self, number: int, generator: torch.Generator) -> PersonDraw:
        return self._drawn(TRAIN, number, generator, dropping=True)

    def forward(self, draws: Sequence[Draw]) -> torch.Tensor:
        return super().forward(self._completed([one for one in draws if isinstance(one, PersonDraw)]))

    def _drawn(self, side: str, number: int, generator: torch.Generator, dropping: bool) -> PersonDraw:
        settings, (tensors, prompt) = self.settings, self.latents.read(side, number)
        random = np.random.default_rng(int(torch.randint(2**62, (), generator=generator)))
        rates = settings.drop_prompt, settings.drop_both, settings.drop_references
        dropped = np.searchsorted(np.cumsum(rates), random.random(), "right") if dropping else len(rates)
        image = torch.from_numpy(unpacked(tensors["image"].numpy().tobytes()))
        mask = box_mask((settings.cell, settings.cell), [[Box(*tensors["place"].tolist())]])
        if random.random() < FREE_SHAPE:
            mask = shape_mask(mask, int(random.integers(2**62)))
        face = None
        if "face" in tensors and dropped not in (1, 2):
            face = augmented(
                unpacked(tensors["face"].numpy().tobytes()), self.diffusion.card.adapter["face_side"], random
            )
        condition = Condition(self.latents.text("" if dropped in (0, 1) else prompt), (), None)
        noised = self._noised(condition, tensors, random.random(), generator)
        return PersonDraw(**vars(noised), image=image, mask=mask[0], face=face)

    def _completed(self, draws: Sequence[PersonDraw]) -> list[PersonDraw]:
        images, masks = (torch.stack([getattr(one, part) for one in draws]) for part in ("image", "mask"))
        scene, faces = blanked(images, masks, self.diffusion.card), [one.face for one in draws if one.face is not None]
        scenes = scene_channels(self.diffusion.base.encode(scene.image).float(), scene.mask)
        features = iter(self.diffusion.encode_reference(torch.stack(faces)) if faces else ())
        return [
            replace(one, condition=Condition(one.condition.text, () if one.face is None else (next(features),), own))
            for one, own in zip(draws, scenes, strict=True)
        ]

    def _encoded(self, example: Example) -> tuple[Tensors, str]:
        frame, size = window_around(example.box, size_of(example.target)), (self.settings.cell, self.settings.cell)
        image = resize(np.ascontiguousarray(example.target[frame.slices]), size)
        place = (example.box & frame).within(frame).rescaled(frame.size, size).clipped(size)
        answer = self.diffusion.base.encode(torch.from_numpy(image)[None])[0]
        box = functional.adaptive_avg_pool2d(box_mask(size, [[place]]), (answer.shape[1], answer.shape[2]))
        files = {"image": packed(image, "JPEG")}
        if self.diffusion.card.adapter:
            files["face"] = packed(example.references[0], "PNG")
        tensors = {name: torch.frombuffer(bytearray(data), dtype=torch.uint8) for name, data in files.items()}
        tensors |= {"answer": answer, "box": box, "place": torch.tensor([place.x, place.y, *place.size])}
        return tensors, example.caption or PROMPT

    def _row(self, number: int) -> list[tuple[np.ndarray, str]]:
        (draw,) = self._completed([self._drawn(self.shown_side, number, torch.Generator().manual_seed(number), False)])
        result = self._sampled(
            "subject", draw.condition, replace(draw.condition, references=()), draw.noisy.shape, number
        )
        scene = blanked(draw.image[None], draw.mask[None], self.diffusion.card).image[0]
        shown = {"result": self.diffusion.base.decode(result[None])[0], f"{self.shown_side} photo": draw.image}
        shown |= {"scene": scene} | ({} if draw.face is None else {"face": draw.face})
        return [(one.numpy(), title) for title, one in shown.items()]


def window_around(person: Box, photo: Size) -> Box:
    """A square within the photo; a mirrored margin would show the person twice. If they do not fit, the head does."""
    side = min(*photo, round(max(ROOM * person.area**0.5, 1.1 * max(person.size))))
    left, top = (
        (person.x + person.right - side) // 2,
        min((person.y + person.bottom - side) // 2, person.y - side // 30),
    )
    return Box(min(max(left, 0), photo[0] - side), min(max(top, 0), photo[1] - side), side, side)


def augmented(cutout: np.ndarray, side: int, random: np.random.Generator) -> torch.Tensor:
    """The face on black: flipped, turned, relit and blurred, so that it cannot simply be copied."""
    flipped = np.ascontiguousarray(cutout[:, :: random.choice([1, -1])])
    face = on_black(flipped, side, random.uniform(-TURN, TURN))
    across = np.linspace(-1, 1, side)[:, None] * random.uniform(-SIDE_LIGHT, SIDE_LIGHT)
    face = face * np.exp(random.uniform(-EXPOSURE, EXPOSURE) + random.uniform(-TINT, TINT, 3) + across).astype(
        np.float32
    )
    sigma = random.uniform(-BLUR, BLUR) * side
    return torch.from_numpy((blur(face, sigma) if sigma > 0.2 else face).clip(0, 1))
