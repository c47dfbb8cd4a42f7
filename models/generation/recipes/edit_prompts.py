"""What an edit model is told.

The makers of FLUX and Qwen-Image ask for the same: direct prose that opens with the change, says which image holds
what, repeats a thing's name in place of a pronoun, describes the light, and ends with what stays, without negations.
"""

import re
from dataclasses import dataclass

from ...vision.subject import Subject

LIGHT = "The scene's own light falls on {it}, from the same direction and with the same colour and softness"
KEEP = "Blend {pasted} into {scene}{at}, so that the whole looks like one photograph. {source}{light}, and {shadow}. "
FREE = "Add {donor} to {scene}, {place}, {fit}. {light}, and {shadow}. "
SHADOW = "{it} casts a matching shadow, with a reflection on any glossy surface"
KEPT = {  # by whether the pose is kept, and whether the subject is a person
    (True, False): "Keep the position, size, pose, colours and every detail of {it}.",
    (False, False): "Keep the shape, colours and every detail of {it}.",
    (True, True): "Keep the position, size, pose, face and hair of {it} exactly.",
    (False, True): "Keep the face and hair of {it} exactly.",
}
FIT = "as large as fits there and in a pose that suits the scene"
FIT_PERSON = "at a natural size beside the other people, in clothes and a pose that suit the scene"
REMOVE = (
    "Remove what is {place} in {scene}, together with its shadow and any reflection, and continue the background "
    "there in the same light."
)
GENERATE = "Create a new picture of {donor}, with exactly the same {features}."
ARTICLE = re.compile(r"^(an?|the|my|our) +(?=\S)", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """What the prompt calls the parts of the model's input."""

    scene: str = ""
    views: str = ""  # none: the model sees the window alone
    boxes: str = ""  # none: a place is shown by a red outline, or by the paste
    several: bool = False  # places
    joined: bool = False  # the scene and the views are one picture

    @property
    def place(self) -> str:
        return f"at {self.boxes}" if self.boxes else f"inside {'each' if self.several else 'the'} red outline"

    def ending(self, outlined: bool, others: str = "everything else") -> str:
        erase = f" Erase {'each' if self.several else 'the'} red outline." * (outlined and not self.boxes)
        return f"{erase} Keep {others} in {self.scene} unchanged." + f" Show only {self.scene}." * self.joined


def insertion_prompt(subject: Subject, layout: Layout, keep: bool) -> str:
    name, person = _name(subject), subject.is_person
    noun = f"pasted {name or 'cut-out'}" if keep else f"added {name}" if name else "addition"
    it = f"{'each' if layout.several else 'the'} {noun}"
    words = {"scene": layout.scene, "light": LIGHT.format(it=it), "shadow": SHADOW.format(it=it)}
    if keep:
        source = f"The {noun} is also shown on white in {layout.views}. " if layout.views else ""
        change = KEEP.format(pasted=it, at=f" {layout.place}" * bool(layout.boxes), source=source, **words)
    else:
        change = FREE.format(donor=_donor(name, layout), place=layout.place, fit=FIT_PERSON if person else FIT, **words)
    others = "every other person and everything else" if person else "everything else"
    return change + KEPT[keep, person].format(it=it) + layout.ending(not keep, others)


def generation_prompt(subject: Subject, layout: Layout) -> str:
    features = "face and hair" if subject.is_person else "shape, colours and details"
    return GENERATE.format(donor=_donor(_name(subject), layout), features=features)


def removal_prompt(layout: Layout) -> str:
    return REMOVE.format(place=layout.place, scene=layout.scene) + layout.ending(outlined=True)


def _name(subject: Subject) -> str:
    """Only a name that is sure. A guess from the pixels would be drawn: a toy duck would come out as a bird."""
    return ARTICLE.sub("", subject.name.strip()) or "person" * subject.is_person


def _donor(name: str, layout: Layout) -> str:
    return f"the {name} from {layout.views}" if name else f"what is shown on white in {layout.views}"
