"""Learning the kinds of damage in photographs."""

from dataclasses import replace

from ...algorithms.classification import registry
from ..framework.options import SampleOptions
from ..framework.output import Output
from ..framework.workspace import Workspace
from ..images.picture import Picture
from ..vector.damage import is_sound
from .class_colours import in_weathering_colours
from .cross_validation import cross_validated_accuracy
from .survey_samples import Marked
from .train import Trained, train
from .training_set import Samples, picture_samples


def as_damage(samples: Samples) -> Samples:
    """In which a class that is named as sound takes whatever is like no sample."""
    sound = next((label for label, entry in enumerate(samples.legend) if is_sound(entry.name)), None)
    training = replace(samples.training, sound=sound)
    return samples._replace(training=training, legend=in_weathering_colours(samples.legend))


def learn_damage(
    marked: Marked[Picture], options: SampleOptions, output: Output | None, checked: bool, workspace: Workspace
) -> Trained:
    """By the default method. It is saved if there is an `output`, and its accuracy found if it is to be `checked`."""
    samples = as_damage(picture_samples(marked, options))
    model = train(registry.METHODS[registry.PAINTING]["auto"], samples, output)
    return Trained(model, cross_validated_accuracy(model, samples, workspace) if checked else None)
