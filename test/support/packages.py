"""Lays out a conda channel and Python package indexes as folders, for the tests to serve."""

import base64
import hashlib
import json
import shutil
import sys
import zipfile
from pathlib import Path

root, *prefixes = map(Path, sys.argv[1:])


def make_channel() -> None:
    """The packages that the prefixes were installed from."""
    subdirs: dict[str, dict] = {"noarch": {}}
    for path in (path for prefix in prefixes for path in prefix.glob("conda-meta/*.json")):
        record = json.loads(path.read_text())
        subdir = record["url"].split("/")[-2]
        folder = root / "conda" / "conda-forge" / subdir
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(Path(record["extracted_package_dir"]).parent / record["fn"], folder / record["fn"])
        kept = ("name", "version", "build", "build_number", "depends", "constrains", "noarch", "size", "md5", "sha256")
        kind = "packages.conda" if record["fn"].endswith(".conda") else "packages"
        entry = {key: record[key] for key in kept if record.get(key) is not None}
        subdirs.setdefault(subdir, {}).setdefault(kind, {})[record["fn"]] = entry
    for subdir, packages in subdirs.items():
        repodata = {"info": {"subdir": subdir}, "packages": {}, "packages.conda": {}, **packages}
        (root / "conda" / "conda-forge" / subdir / "repodata.json").write_text(json.dumps(repodata))


def write_wheel(index: str, name: str, version: str, files: dict[str, bytes]) -> None:
    info = f"{name}-{version}.dist-info"
    files[f"{info}/WHEEL"] = b"Wheel-Version: 1.0\nGenerator: tests\nRoot-Is-Purelib: true\nTag: py3-none-any\n"

    def digest(data: bytes) -> str:
        return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")

    record = "".join(f"{path},sha256={digest(data)},{len(data)}\n" for path, data in files.items())
    (root / index).mkdir(exist_ok=True)
    with zipfile.ZipFile(root / index / f"{name}-{version}-py3-none-any.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        for path, data in {**files, f"{info}/RECORD": f"{record}{info}/RECORD,,\n".encode()}.items():
            wheel.writestr(path, data)


def make_wheel(index: str, name: str, version: str, *requires: str) -> None:
    metadata = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}", *(f"Requires-Dist: {r}" for r in requires)]
    module = f'__version__ = "{version}"\n'.encode()
    write_wheel(
        index,
        name,
        version,
        {f"{name}.py": module, f"{name}-{version}.dist-info/METADATA": "\n".join(metadata).encode()},
    )


def repack(name: str) -> None:
    """A wheel of a pure Python package that one of the prefixes has."""
    info = next(path for prefix in prefixes for path in prefix.glob(f"lib/python3.*/site-packages/{name}-*.dist-info"))
    paths = [line.split(",")[0] for line in (info / "RECORD").read_text().splitlines()]
    own = [path for path in paths if not path.startswith(("..", info.name)) and not path.endswith(".pyc")]
    own += [f"{info.name}/{file}" for file in ("METADATA", "entry_points.txt")]
    files = {path: (info.parent / path).read_bytes() for path in own if (info.parent / path).is_file()}
    write_wheel("pypi", name, info.name[len(name) + 1 : -len(".dist-info")], files)


make_channel()
for real in ("pip", "sympy", "mpmath", "networkx"):
    repack(real)
for prefix in prefixes:
    for bundled in prefix.glob("lib/python3.10/ensurepip/_bundled/setuptools-*.whl"):
        shutil.copy(bundled, root / "pypi")
for version in ("1.0", "2.0", "3.0rc1"):
    make_wheel("pypi", "alpha", version)
make_wheel("pypi", "beta", "1.0", "alpha<2")
make_wheel("pypi", "gamma", "1.0", "alpha")
make_wheel("pypi", "torch", "99.0")
make_wheel("pypi", "vision", "1.0", "torch")
make_wheel("later", "alpha", "2.1")
# As PyTorch's own index: builds that PyPI lacks, and old copies of what it has.
make_wheel("pytorch", "torch", "99.0+cpu", "alpha>=2")
make_wheel("pytorch", "alpha", "1.0")
make_wheel("private", "secret", "1.0", "alpha")
