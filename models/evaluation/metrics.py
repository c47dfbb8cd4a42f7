"""Each metric of one result: what it needs, which samples it applies to, and what it compares."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np
import torch

from ..arrays import for_networks, resize, size_of
from ..errors import MissingModelError
from ..imaging.box import Box
from ..imaging.masks import read_mask
from ..imaging.pixels import stretch
from ..imaging.tensors import check_aspect
from ..io.reading import read_photo
from ..networks import Networks
from ..networks.weights import find_face_model
from ..recurrence.face_score import judge_of
from ..recurrence.identity_score import SIDE
from ..vision import Encoder
from ..vision.embedding.descriptors import Sighting, embed
from . import formulas
from .methods import Subjects
from .metric_models import MetricModels
from .protocols import PERSON
from .samples import Evaluation, Sample

QUALITY = "Good photo.", "Bad photo.", "Natural photo.", "Synthetic photo."
HUMAN = "A photo with a person.", "A photo without a person."


class Scorer:
    """Holds what results are compared with, so that it is worked out once."""

    def __init__(
        self,
        evaluation: Evaluation,
        metric_models: MetricModels,
        encoder: Encoder,
        networks: Networks,
        subjects: Subjects,
    ) -> None:
        self.evaluation, self.metric_models, self.encoder, self.networks = evaluation, metric_models, encoder, networks
        self.subjects, self.picture = subjects, lru_cache(8)(lambda name: opaque(evaluation.file(name)))
        self.judge = lru_cache(8)(lambda subject: judge_of(subject, encoder, networks))
        self.features = cache(lambda role, name: getattr(metric_models, f"{role}_image")(self.picture(name)))
        self.words = cache(metric_models.clip_text)
        self.object_in = cache(lambda name, noun: self.detected(self.picture(name), noun))

    def source(self, role: str) -> str | None:
        """The name of the model that plays a role; none, with the reason in `judges.missing`, if it cannot be had."""
        encoder = f"{self.encoder.name}, {self.encoder.fingerprint}"
        if role in self.metric_models.names:
            return (
                self.metric_models.names[role] + f" and {encoder}" * (role == "detector")
                if self.metric_models.has(role)
                else None
            )
        try:
            if role == "face":
                find_face_model("sface", self.networks.folders)
            if role != "pixels":
                return (
                    f"{self.judge(self.subjects(self.evaluation.samples[0])).name}"
                    + f", {self.encoder.fingerprint}" * (role == "encoder")
                )
        except MissingModelError as error:
            self.metric_models.missing[role] = str(error)
            return None
        return role

    def detected(self, image: np.ndarray, noun: str) -> torch.Tensor | None:
        box = self.metric_models.detect(image, noun)
        return embed([Sighting(image, box)], self.encoder, self.networks)[0] if box else None

    def real(self, role: str, without: str = "") -> torch.Tensor:
        """The features of the benchmark's own photos."""
        names, features = self._real(role)
        return features[[name != without for name in names]]

    @cached_property
    def _real(self) -> Callable[[str], tuple[list[str], torch.Tensor]]:
        names = sorted({one.real for one in self.evaluation.samples})
        return cache(lambda role: (names, torch.stack([self.features(role, name) for name in names])))


@dataclass(frozen=True)
class Result:
    scorer: Scorer
    sample: Sample
    file: Path

    @cached_property
    def image(self) -> np.ndarray:
        """At the scene's size, if there is one."""
        image = opaque(self.file)
        if not self.sample.scene:
            return image
        size = size_of(self.scorer.picture(self.sample.scene))
        check_aspect(size_of(image), size, f"result {self.file}", "scene")
        return resize(image, size)

    @cached_property
    def clip(self) -> torch.Tensor:
        return self.scorer.metric_models.clip_image(self.image)

    def identity(self) -> float:
        judge, places = (
            self.scorer.judge(self.scorer.subjects(self.sample)),
            [self.sample.place] if self.sample.place else [],
        )
        return judge.score(for_networks(self.image, 2 * SIDE), size_of(self.image), None, places).score

    def ir(self) -> float | None:
        """A result in which the class is not found scores 0."""
        known = [
            one for name in self.sample.photos if (one := self.scorer.object_in(name, self.sample.noun)) is not None
        ]
        if not known:
            return None
        found = self.scorer.detected(self.image, self.sample.noun)
        return 0 if found is None else formulas.mean_cosine(found, torch.stack(known))

    def likeness(self, role: str) -> float:
        """To the true photo where there is one, and else to the references."""
        names = [self.sample.real] if self.sample.has_truth else self.sample.photos
        own = self.clip if role == "clip" else self.scorer.metric_models.dino_image(self.image)
        return formulas.mean_cosine(own, torch.stack([self.scorer.features(role, name) for name in names]))

    def text(self, box: Box | None = None) -> float | None:
        """AddMe averages over its eight prompts, of which the plain one is none."""
        if self.sample.variant == PERSON:
            return None
        own = self.scorer.metric_models.clip_image(np.ascontiguousarray(self.image[box.slices])) if box else self.clip
        return formulas.mean_cosine(own, self.scorer.words((self.sample.prompt,)))

    def antonyms(self, prompts: tuple[str, ...]) -> float:
        return formulas.antonym_score(self.clip, self.scorer.words(prompts))

    def quality(self) -> float | None:
        """The photo that a result was made from is left out: mere copying would score without limit."""
        real = self.scorer.real("inception", without=self.sample.real)
        return (
            formulas.quality_score(self.scorer.metric_models.inception_image(self.image), real) if len(real) else None
        )

    def background(self) -> float | None:
        mask = stretch(read_mask(self.scorer.evaluation.file(self.sample.mask))[0].numpy(), size_of(self.image))
        outside = mask < 0.5
        return (
            formulas.background_psnr(self.image, self.scorer.picture(self.sample.scene), outside)
            if outside.any()
            else None
        )


@dataclass(frozen=True)
class Metric:
    role: str  # of the model that it needs
    measure: Callable[[Result], float | list[float] | None]
    applies: Callable[[Sample], object] = lambda _: True


FID = "FID"  # the one metric of a whole set, and the one for which lower is better
METRICS = {
    "IR": Metric("detector", Result.ir, lambda one: not one.is_person),
    "identity": Metric("encoder", Result.identity),
    "face identity": Metric("face", Result.identity, lambda one: one.is_person),
    "CLIP-I": Metric("clip", lambda one: one.likeness("clip"), lambda one: not one.is_person),
    "DINO": Metric("dino", lambda one: one.likeness("dino"), lambda one: not one.is_person),
    "CLIP-T": Metric("clip", Result.text, lambda one: one.prompt),
    "CLIP-T masked": Metric("clip", lambda one: one.text(one.sample.place), lambda one: one.prompt and one.box),
    "CLIP-IQA": Metric("clip", lambda one: one.antonyms(QUALITY)),
    "CLIP-H": Metric("clip", lambda one: one.antonyms(HUMAN), lambda one: one.is_person),
    FID: Metric("clip", lambda one: one.clip.tolist()),
    "QS": Metric("inception", Result.quality),
    "background PSNR": Metric("pixels", Result.background, lambda one: one.scene),
}


def opaque(file: Path) -> np.ndarray:
    """H×W×3 uint8 in sRGB, at its own size."""
    pixels = read_photo(file).srgb()
    return np.ascontiguousarray(for_networks(pixels, max(pixels.shape)))
