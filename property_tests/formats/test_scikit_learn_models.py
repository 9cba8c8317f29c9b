"""Pipelines that skl2onnx writes load as their logits."""

import numpy as np
import pytest
from skl2onnx import to_onnx
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from ivtheory.networks import relu_layers
from property_tests.formats.onnx_builder import load

X = np.random.default_rng(0).normal(size=(60, 4))


def perceptron():
    return MLPClassifier(hidden_layer_sizes=[5], max_iter=30, solver="lbfgs", random_state=0)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("classes", [["no", "yes"], [3, 5, 9]])
@pytest.mark.parametrize(
    ("make", "dtype"),
    [
        (perceptron, np.float32),
        (lambda: make_pipeline(StandardScaler(), PCA(3), perceptron()), np.float32),
        (lambda: make_pipeline(StandardScaler(), perceptron()), np.float64),
        (LogisticRegression, np.float32),
        (LogisticRegression, np.float64),
        (LinearSVC, np.float32),
    ],
)
def test_the_logits_give_the_models_own_labels(make, dtype, classes, tmp_path):
    labels = np.array(classes)[X[:, : len(classes)].argmax(axis=1)]
    model = make().fit(X, labels)
    net = load(to_onnx(model, X[:1].astype(dtype)), tmp_path)
    logits = net(X)
    chosen = logits.argmax(axis=1) if net.output_size > 1 else (logits[:, 0] > 0).astype(int)
    assert model.classes_[chosen].tolist() == model.predict(X).tolist()
    assert net.classes == tuple(map(str, classes))
    assert relu_layers(net) is not None
    assert "logits are analyzed" in net.notices[-1]
