"""The names and labels of the methods for pigments, which several tools take."""

from .declaration import AUTOMATIC

PLAIN_METHODS = {
    "auto": AUTOMATIC,
    "mdc": "Minimum distance",
    "sam": "Spectral angle mapper (SAM)",
    "sid": "Spectral information divergence (SID)",
    "svm": "Support vector machine (SVM)",
    "forest": "Random forest",
    "knn": "k-nearest neighbours (KNN)",
}
BASELINE_NETWORKS = {
    "cnn": "Convolutional network (CNN)",
    "lstm": "Long short-term memory network (LSTM)",
    "hybridsn": "Hybrid spectral network (HybridSN)",
    "ssrn": "Spectral-spatial residual network (SSRN)",
}
SSJF_ABLATIONS = {"none": "ssjf", "no_lstm": "cnn", "no_cnn": "lstm", "no_multiscale": "ssjf_single_scale"}
VIT_ABLATIONS = {"none": "attention_vit", "no_attention": "no_attention", "no_vit": "no_vit"}
PIGMENT_METHODS = tuple(
    dict.fromkeys((*PLAIN_METHODS, *BASELINE_NETWORKS, *SSJF_ABLATIONS.values(), *VIT_ABLATIONS.values()))
)
