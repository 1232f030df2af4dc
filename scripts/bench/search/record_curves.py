"""Trains a small network on scikit-learn's digits with random settings, and prints the validation losses as JSON."""

import json
import sys

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier


def network(seed: int) -> MLPClassifier:
    random = np.random.default_rng(seed)
    return MLPClassifier(
        hidden_layer_sizes=[round(2 ** random.uniform(3, 7))] * int(random.integers(1, 3)),
        solver=str(random.choice(["adam", "sgd"])),
        learning_rate_init=10 ** random.uniform(-4, -0.5),
        alpha=10 ** random.uniform(-6, 0),
        batch_size=round(2 ** random.uniform(5, 8)),
        random_state=seed,
    )


def main() -> None:
    request = json.load(sys.stdin)
    images, labels = load_digits(return_X_y=True)
    x, held_x, y, held_y = train_test_split(images / 16, labels, test_size=0.4, random_state=0, stratify=labels)

    def epoch(model: MLPClassifier) -> float:
        model.partial_fit(x, y, classes=range(10))
        right = model.predict_proba(held_x)[np.arange(len(held_y)), held_y]
        return float(-np.log(right.clip(1e-15)).mean())

    models = map(network, range(request["settings"]))
    print(json.dumps([[epoch(model) for _ in range(request["epochs"])] for model in models], allow_nan=False))


if __name__ == "__main__":
    main()
