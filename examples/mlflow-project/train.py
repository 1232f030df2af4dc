"""Fits a ridge regression to the diabetes data that ships with scikit-learn."""

import argparse
import os

parser = argparse.ArgumentParser()
parser.add_argument("--alpha", type=float, required=True)
parser.add_argument("--test-size", type=float, required=True)
args = parser.parse_args()
print(f"training with alpha={args.alpha} in MLflow run {os.environ.get('MLFLOW_RUN_ID')}", flush=True)

# After the first line of output, since these take seconds to load.
import mlflow
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split

x, y = load_diabetes(return_X_y=True)
x_train, x_test, y_train, y_test = train_test_split(x, y, test_size=args.test_size, random_state=0)
r2 = Ridge(alpha=args.alpha).fit(x_train, y_train).score(x_test, y_test)

# MLFLOW_RUN_ID names the run that already holds the parameters.
with mlflow.start_run():
    mlflow.log_metric("r2", r2)
print(f"r2={r2:.4f}")
