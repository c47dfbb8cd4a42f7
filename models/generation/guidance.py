"""ObjectMate's two guidance formulas, as weights on three branches of the network."""

from math import isclose
from typing import Literal, NamedTuple

TaskName = Literal["insertion", "subject", "removal"]


class Weights(NamedTuple):
    """O is the subject's references and S the scene or prompt. The weights sum to 1."""

    positive: float  # D(O, S)
    negative: float  # D(O, ∅): the references without the prompt
    bare: float  # without the references: D(∅, S) for insertion, D(∅, ∅) for subject generation


def branch_weights(task: TaskName, text: float, reference: float) -> Weights:
    """The weights for γtxt = `text` and γI = `reference`. Those that cancel are exactly 0, and need not be run.

    Subject:    D(∅,∅) + γtxt·(D(O,S) − D(O,∅)) + γI·(D(O,∅) − D(∅,∅))
    Insertion:  D(∅,S) + γI·(D(O,S) − D(∅,S)). The paper has no prompt here; for a model that takes one, its usual
                guidance (γtxt − 1)·(D(O,S) − D(O,∅)) is added, which is nothing at γtxt = 1.
    Removal has no references, so its γI is 1, which leaves the usual guidance.
    """
    if task == "subject":
        weights = text, reference - text, 1 - reference
    else:
        weights = reference + text - 1, 1 - text, 1 - reference
    return Weights(*(0.0 if isclose(weight, 0, abs_tol=1e-9) else weight for weight in weights))
