"""Lets Ray's autoscaler resize a ProjectRun's worker groups. Needs only Ray and the standard library.

It talks to the operator through one ConfigMap, in which each key has one writer, so neither side
can overwrite the other:

    state    by the operator: each group's bounds and workers, and the last request that it took in
    request  by this provider: the sizes that Ray wants, and the workers that it has drained

A request is numbered, and the next one waits until the operator has acknowledged it.
"""

from __future__ import annotations

import json
import os
import ssl
import urllib.request
from pathlib import Path
from typing import Any, TypedDict

from ray.autoscaler.batching_node_provider import BatchingNodeProvider, NodeData, ScaleRequest
from ray.autoscaler.tags import NODE_KIND_HEAD, NODE_KIND_WORKER, STATUS_UP_TO_DATE


class Group(TypedDict):
    min: int
    max: int
    workers: dict[str, str | None]  # A worker has an address once it has joined.


class State(TypedDict):
    acknowledged: int
    groups: dict[str, Group]


class Request(TypedDict):
    sequence: int
    replicas: dict[str, int]
    workersToDelete: list[str]


class ConfigMap:
    def __init__(self, path: str, credentials: Path) -> None:
        host, port = os.environ["KUBERNETES_SERVICE_HOST"], os.environ["KUBERNETES_SERVICE_PORT"]
        self._url = f"https://[{host}]:{port}{path}" if ":" in host else f"https://{host}:{port}{path}"
        self._credentials = credentials

    def read(self) -> dict[str, str]:
        return self._call("GET", None)

    def write(self, key: str, value: str) -> None:
        self._call("PATCH", json.dumps({"data": {key: value}}).encode())

    def _call(self, method: str, body: bytes | None) -> dict[str, str]:
        # The kubelet rotates the token, and a proxy in the run's environment is not meant for the API server.
        token = (self._credentials / "token").read_text()
        tls = ssl.create_default_context(cafile=self._credentials / "ca.crt")
        # Python 3.13 refuses an authority that lacks optional extensions, as those of many clusters do.
        # The chain and the server's name are still verified.
        tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=tls))
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/merge-patch+json"}
        with opener.open(urllib.request.Request(self._url, body, headers, method=method), timeout=15) as response:
            data: dict[str, str] = json.load(response)["data"]
        return data


class Provider(BatchingNodeProvider):
    def __init__(self, provider_config: dict[str, Any], cluster_name: str) -> None:
        super().__init__(provider_config, cluster_name)
        self._config_map = ConfigMap(provider_config["config_map"], Path(provider_config["credentials"]))
        self._config_file = Path(provider_config["config_file"])
        self._head = NodeData(
            kind=NODE_KIND_HEAD,
            type=provider_config["head_type"],
            ip=os.environ["PROJECTRUN_POD_IP"],
            status=STATUS_UP_TO_DATE,
        )
        self._acknowledged = 0
        self._outstanding: Request | None = None
        self._bounds_changed = False

    def get_node_data(self) -> dict[str, NodeData]:
        data = self._config_map.read()
        state: State = json.loads(data["state"])
        self._acknowledged = state["acknowledged"]
        self._bounds_changed = self._pass_on_bounds(state)
        if self._outstanding and self._outstanding["sequence"] <= self._acknowledged:
            self._outstanding = None
        if self._outstanding and data.get("request") != json.dumps(self._outstanding):
            # The write failed, or the ConfigMap was made anew. Ray has drained those workers already.
            self._send()

        leaving = self._outstanding["workersToDelete"] if self._outstanding else []
        workers = {
            name: NodeData(kind=NODE_KIND_WORKER, type=group_name, ip=ip, status=STATUS_UP_TO_DATE if ip else "waiting")
            for group_name, group in state["groups"].items()
            for name, ip in group["workers"].items()
            if name not in leaving
        }
        return {self._head.type: self._head, **workers}

    def safe_to_scale(self) -> bool:
        return self._outstanding is None and not self._bounds_changed

    def submit_scale_request(self, scale_request: ScaleRequest) -> None:
        self._outstanding = {
            "sequence": self._acknowledged + 1,
            "replicas": dict(scale_request.desired_num_workers),
            "workersToDelete": sorted(scale_request.workers_to_delete),
        }
        self._send()

    def _send(self) -> None:
        self._config_map.write("request", json.dumps(self._outstanding))

    def _pass_on_bounds(self, state: State) -> bool:
        """Writes the bounds into the file that Ray reads before each update. True if they were not there yet."""
        before = self._config_file.read_text()
        config = json.loads(before)
        for name, group in state["groups"].items():
            config["available_node_types"][name].update(min_workers=group["min"], max_workers=group["max"])
        config["max_workers"] = sum(group["max"] for group in state["groups"].values())
        if config == json.loads(before):
            return False
        self._config_file.write_text(json.dumps(config))
        return True
