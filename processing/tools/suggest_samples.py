"""Points for the user to name."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, parameter, tool
from ..framework.options import RasterOptions, SampleOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output


class _Options(SampleOptions, RasterOptions):
    input: str = shared.PHOTO
    classes: int | None = shared.CLASSES
    samples: str | None = shared.SAMPLES
    class_field: str | None = shared.CLASS_FIELD
    model: str | None = parameter(Kind.FILE, "Model", "A saved model, which you can give instead of samples.")
    count: int = parameter(
        Kind.INTEGER,
        "Number of doubtful places",
        "This applies only if you give samples or a model.",
        20,
        least=1,
        most=1000,
    )
    output: Output = parameter(Kind.LAYER_OUT, "Suggested samples", required=True, choices=shared.LAYERS)


@tool("Suggest samples", shared.PAINTING, _Options, suggested="Points suggested")
def suggest_samples(options: _Options, job: Job) -> Results:
    """Make a layer of suggested sample points, which you can then rename and add to.

    With no samples or model, the points show the paints that Danqing found. With samples or a model, they mark the
    places where the map is least sure. Those points have a confidence, and their names are guesses for you to check.
    Your own samples are copied in as points, so the new layer can replace the old one.
    """
    import numpy as np

    from ...algorithms.classification import registry
    from ..classify.model_file import load_model
    from ..classify.suggestions import least_sure, own_fields, sampled_places
    from ..classify.survey_samples import marked_image
    from ..classify.train import train
    from ..classify.training_set import picture_samples
    from ..framework.messages import UserError
    from ..images.picture import open_picture
    from ..vector.writing import write_points

    if options.samples and options.model:
        raise UserError("Give either samples or a model, not both.")
    job.progress.stage("Learning the paints", 0.3)
    picture = open_picture(options, job.workspace)
    known = uncertain = np.empty((0, 4))
    if options.model:
        model = load_model(options.model)
        legend, uncertain = model.legend, least_sure(model, picture, options.count)
    else:
        marked = marked_image(picture, options)
        samples = picture_samples(marked, options, within_extent=True)
        legend, known = samples.legend, sampled_places(samples.training)
        if options.samples:
            model = train(registry.METHODS[registry.PAINTING]["auto"], samples)
            uncertain = least_sure(model, picture, options.count)
    rows, columns, labels, confidence = np.r_[known, uncertain].T
    pixels = rows, columns, labels.astype(int)
    fields = own_fields(marked.marks[0], pixels[2], len(known)) if options.samples else {}
    grid = picture.raster.grid
    write_points(options.output, grid, legend, pixels, job.progress, **fields, confidence=confidence.round(2))
    return {"suggested": len(uncertain if options.samples else rows)}
