"""The names of the methods for pigments, which several tools take."""

PLAIN_METHODS = ("auto", "mdc", "sam", "sid", "svm", "forest", "knn")
BASELINE_NETWORKS = ("cnn", "lstm", "hybridsn", "ssrn")
SSJF_ABLATIONS = {"none": "ssjf", "no_lstm": "cnn", "no_cnn": "lstm", "no_multiscale": "ssjf_single_scale"}
VIT_ABLATIONS = {"none": "attention_vit", "no_attention": "no_attention", "no_vit": "no_vit"}
PIGMENT_METHODS = tuple(
    dict.fromkeys((*PLAIN_METHODS, *BASELINE_NETWORKS, *SSJF_ABLATIONS.values(), *VIT_ABLATIONS.values()))
)
