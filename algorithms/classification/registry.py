"""Every classifier, by the kind of job and the method's name. A new one is a file and an entry here.

Entries name their classes in text, so that a class is imported only when it runs, and torch only for a network.
"""

from dataclasses import dataclass
from pkgutil import resolve_name

from ..kernel import Array
from .protocol import Classifier, TrainingSet

PAINTING, WEATHERING, PIGMENTS = "painting", "weathering", "pigments"
"""The kinds of job. The first is for photographs, and the others are for cubes."""
DELTA_E, COMPONENTS, BANDS, BRIGHTNESS = "delta_e", "components", "bands", "brightness"
"""Features: ΔE76 from black, the first three principal components, every band, and the log of their mean."""
MOST_SVM_CLASSES = 64
"""An SVM weighs every sample for every pair of classes, so its time and memory grow with their cube."""


def _imported(name: str) -> type[Classifier]:
    algorithms = __name__.rsplit(".", 2)[0]
    found: type[Classifier] = resolve_name(f"{algorithms}.{name}")
    return found


@dataclass(frozen=True)
class Method:
    """A `classifier`, as `module:Class` under algorithms, with its variant and what a caller must know of it."""

    kind: str
    name: str
    classifier: str
    learner: str = ""
    """Which of `learners.LEARNERS` classifies its features."""
    optimiser: str = ""
    """Which search tunes that learner."""
    features: tuple[str, ...] = ()
    """What the values of its stored array `importance` stand for, in order."""
    wrapper: str = ""
    """A classifier that stands around it, and is fitted and restored in its place."""
    needs_torch: bool = False

    @property
    def most_classes(self) -> int | None:
        """The most that it can take, if there is a limit."""
        return MOST_SVM_CLASSES if self.learner == "svm" else None

    @property
    def spectral(self) -> bool:
        """Whether it is for cubes."""
        return self.kind != PAINTING

    @property
    def stored_name(self) -> str:
        """What the header of a model file calls it."""
        return f"{PIGMENTS}/{self.name}" if self.kind == PIGMENTS else self.name

    def unwrapped(self) -> type[Classifier]:
        """The class that `classifier` names."""
        return _imported(self.classifier)

    def fit(self, training: TrainingSet) -> Classifier:
        """Learn from the samples."""
        return _imported(self.wrapper or self.classifier).fit(training, self)

    def restore(self, arrays: dict[str, Array], bands: int, classes: int) -> Classifier:
        """The classifier that gave these `arrays`, checked as `Classifier.from_arrays` says."""
        return _imported(self.wrapper or self.classifier).from_arrays(arrays, self, bands, classes)


_SUPERPIXELS = "segmentation.superpixel_svm:SuperpixelClassifier"
_DELTA_E_PCA = "spectral.delta_e_pca:DeltaEPcaClassifier"
_OPEN_SET = "spectral.open_set:OpenSetClassifier"
_NETWORKS = (
    *("cnn", "lstm", "hybridsn", "ssrn"),
    *("ssjf", "ssjf_single_scale"),
    *("attention_vit", "no_attention", "no_vit"),
)
_ENTRIES = (
    Method(PAINTING, "auto", "segmentation.painting:PaintingClassifier"),
    *(
        Method(PAINTING, f"{optimiser}_svm", _SUPERPIXELS, "svm", optimiser)
        for optimiser in ("missa", "ssa", "pso", "woa", "soa", "ga_pso")
    ),
    Method(PAINTING, "pso_rf", _SUPERPIXELS, "forest", "pso"),
    Method(WEATHERING, "auto", "spectral.weathering:WeatheringClassifier", features=(BANDS, BRIGHTNESS)),
    Method(WEATHERING, "delta_e_pca_rf", _DELTA_E_PCA, "forest", features=(DELTA_E, COMPONENTS)),
    Method(WEATHERING, "spectrum_rf", _DELTA_E_PCA, "forest", features=(BANDS,)),
    Method(WEATHERING, "pca_rf", _DELTA_E_PCA, "forest", features=(COMPONENTS,)),
    Method(WEATHERING, "delta_e_rf", _DELTA_E_PCA, "forest", features=(DELTA_E,)),
    Method(WEATHERING, "delta_e_pca_knn", _DELTA_E_PCA, "knn", features=(DELTA_E, COMPONENTS)),
    Method(WEATHERING, "delta_e_pca_bp", _DELTA_E_PCA, "mlp", features=(DELTA_E, COMPONENTS)),
    Method(WEATHERING, "delta_e_pca_rbf", _DELTA_E_PCA, "rbf", features=(DELTA_E, COMPONENTS)),
    Method(PIGMENTS, "auto", "spectral.pigments:PigmentClassifier"),
    *(Method(PIGMENTS, name, "spectral.baselines:NearestMean", wrapper=_OPEN_SET) for name in ("mdc", "sam", "sid")),
    *(
        Method(PIGMENTS, name, "spectral.baselines:BandClassifier", name, wrapper=_OPEN_SET)
        for name in ("svm", "forest", "knn")
    ),
    *(
        Method(PIGMENTS, name, "networks.model:NetworkClassifier", wrapper=_OPEN_SET, needs_torch=True)
        for name in _NETWORKS
    ),
)
METHODS = {
    kind: {method.name: method for method in _ENTRIES if method.kind == kind}
    for kind in (PAINTING, WEATHERING, PIGMENTS)
}


def stored_method(name: str, spectral: bool) -> Method:
    """The method that a model's header names. Raises `KeyError` if there is none."""
    return {(method.stored_name, method.spectral): method for method in _ENTRIES}[name, spectral]
