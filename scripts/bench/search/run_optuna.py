"""Optuna's side of the search benchmark. Reads a request as JSON, and prints the answer as JSON."""

import json
import sys
import time
import warnings
from collections import deque
from math import cos, e, exp, log2, log10, pi, sin, sqrt

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

HARTMANN = [
    (1, [10, 3, 17, 3.5, 1.7, 8], [1312, 1696, 5569, 124, 8283, 5886]),
    (1.2, [0.05, 10, 17, 0.1, 8, 14], [2329, 4135, 8307, 3736, 1004, 9991]),
    (3, [3, 3.5, 1.7, 10, 17, 8], [2348, 1451, 3522, 2883, 3047, 6650]),
    (3.2, [17, 8, 0.05, 10, 0.1, 14], [4047, 8828, 8732, 5743, 1091, 381]),
]


def branin(x: list) -> float:
    a, b = x
    return (b - 5.1 * a**2 / (4 * pi**2) + 5 * a / pi - 6) ** 2 + 10 * (1 - 1 / (8 * pi)) * cos(a) + 10 - 0.397887


def hartmann(x: list) -> float:
    return 3.32237 - sum(
        depth * exp(-sum(w * (v - c / 1e4) ** 2 for v, w, c in zip(x, widths, centre)))
        for depth, widths, centre in HARTMANN
    )


def rosenbrock(x: list) -> float:
    return sum(100 * (b - a**2) ** 2 + (1 - a) ** 2 for a, b in zip(x, x[1:]))


def ackley(x: list) -> float:
    squares, cosines = sum(v**2 for v in x), sum(cos(2 * pi * v) for v in x)
    return 20 - 20 * exp(-0.2 * sqrt(squares / len(x))) + (e - exp(cosines / len(x)))


def levy(x: list) -> float:
    w = [1 + (v - 1) / 4 for v in [*map(log10, x[:3]), log2(x[3]) - 3]]
    middle = sum((v - 1) ** 2 * (1 + 10 * sin(pi * v + 1) ** 2) for v in w[:-1])
    return sin(pi * w[0]) ** 2 + middle + (w[-1] - 1) ** 2 * (1 + sin(2 * pi * w[-1]) ** 2)


def styblinski_tang(x: list) -> float:
    return sum((v**4 - 16 * v**2 + 5 * v) / 2 for v in x) + 3 * 39 + 3 * 39.16617


LOSSES = {
    "Branin": branin,
    "Hartmann": hartmann,
    "Rosenbrock": rosenbrock,
    "Ackley": ackley,
    "Levy": levy,
    "Styblinski-Tang": styblinski_tang,
}


def distribution(spec: dict) -> BaseDistribution:
    if "values" in spec:
        return CategoricalDistribution(spec["values"])
    kind = IntDistribution if spec.get("type") == "int" else FloatDistribution
    return kind(spec["min"], spec["max"], log=spec.get("scale") == "log")


def best_of(request: dict, space: dict, seed: int) -> list:
    """The best value of one study, then its point. The oldest of the active trials ends first."""
    trials, parallelism = request["trials"], request["parallelism"]
    if request["method"] == "random":
        sampler = optuna.samplers.RandomSampler(seed=seed)
    else:
        multivariate = request["method"] == "multivariate"
        sampler = optuna.samplers.TPESampler(seed=seed, multivariate=multivariate, constant_liar=parallelism > 1)
    study, active = optuna.create_study(sampler=sampler), deque()
    for ended in range(trials):
        while len(active) < min(parallelism, trials - ended):
            active.append(study.ask(space))
        trial = active.popleft()
        study.tell(trial, LOSSES[request["name"]]([trial.params[name] for name in space]))
    return [study.best_value, *(study.best_params[name] for name in space)]


def milliseconds(request: dict, space: dict) -> list:
    """The processor time of each of a few suggestions, after the given results."""
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    for value, *point in request["results"]:
        study.add_trial(optuna.trial.create_trial(params=dict(zip(space, point)), distributions=space, value=value))
    took = []
    for _ in range(request["rounds"]):
        began = time.process_time()
        study.ask(space)
        took.append((time.process_time() - began) * 1000)
    return took


def main() -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    request = json.load(sys.stdin)
    space = {name: distribution(spec) for name, spec in request["parameters"].items()}
    if "results" in request:
        print(json.dumps(milliseconds(request, space)))
    else:
        print(json.dumps([best_of(request, space, seed) for seed in request["seeds"]]))


if __name__ == "__main__":
    main()
