"""Trains a small network on the digits that ship with scikit-learn, and logs its loss after each epoch."""

import argparse
import signal
import sys

import mlflow
from sklearn.datasets import load_digits
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float, default=0.001)
parser.add_argument("--width", type=int, default=32)
parser.add_argument("--activation", default="relu")
parser.add_argument("--epochs", type=int, default=100)
args = parser.parse_args()

# A container's first process ignores SIGTERM unless it has a handler, and would hold its place for the grace period.
signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))

x, y = load_digits(return_X_y=True)
x_train, x_val, y_train, y_val = train_test_split(x / 16, y, random_state=0)
model = MLPClassifier((args.width,), args.activation, batch_size=8, learning_rate_init=args.lr, random_state=0)

with mlflow.start_run():
    for epoch in range(1, args.epochs + 1):
        model.partial_fit(x_train, y_train, classes=range(10))
        loss = log_loss(y_val, model.predict_proba(x_val))
        mlflow.log_metric("val_loss", loss, step=epoch)
        print(f"epoch={epoch} val_loss={loss:.4f}")
