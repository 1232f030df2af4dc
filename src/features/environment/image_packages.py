"""Lets an environment use the packages of the image's Python, which runs this. That may be as old as 3.6.

`offer` shows them to uv, which looks only in the environment itself, as stubs that own no file.
`finish` takes the stubs away, and gives the environment their commands, which would otherwise start the image's Python.
"""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path
from site import USER_BASE
from typing import Dict, List

MARK = "projectrun-stub"
# uv refuses an environment with a version that PEP 440 does not allow, as some of Ubuntu's packages have.
VERSION = rb"^Version: ((?:\d+!)?\d+(?:\.\d+)*(?:\.?(?:a|b|rc)\d+)?(?:\.post\d+)?(?:\.dev\d+)?(?:\+[\w.]+)?)\r?$"


def distributions(folders: List[Path]) -> Dict[str, Path]:
    found: Dict[str, Path] = {}
    for folder in folders:
        for info in sorted(folder.glob("*-info")):
            found.setdefault(re.sub(r"[_.]+", "_", info.name.split("-")[0]).lower(), info)
    return found


def write_stub(info: Path, site: Path) -> None:
    sources = [path for path in (info / "METADATA", info / "PKG-INFO", info) if path.is_file()]
    version = re.search(VERSION, sources[0].read_bytes(), re.M) if sources else None
    if not version:
        return
    stub = site / "{}-{}.dist-info".format(re.sub(r"\.egg$", "", info.name.split("-")[0]), version.group(1).decode())
    stub.mkdir()
    shutil.copyfile(str(sources[0]), str(stub / "METADATA"))
    (stub / MARK).touch()
    (stub / "RECORD").write_text("".join(f"{stub.name}/{name},,\n" for name in ("METADATA", MARK, "RECORD")))


def write_command(script: Path, env: Path) -> None:
    path = env / "bin" / script.name
    if path.exists() or not script.is_file() or not os.access(str(script), os.R_OK):
        return
    with script.open("rb") as file:
        start = file.read(1024)
    # With a long path to Python, installers put it on the second line.
    if re.match(rb"#![^\n]*python|#!/bin/sh\n'''exec'[^\n]*python", start):
        path.write_text(f'#!/bin/sh\nexec {env}/bin/python {shlex.quote(str(script))} "$@"\n')
        path.chmod(0o755)


def main(step: str, env: Path) -> None:
    version = "{}.{}".format(*sys.version_info)
    site = env / "lib" / f"python{version}" / "site-packages"
    if not (site.is_dir() and (env / "bin" / f"python{version}").exists()):
        if step == "offer":
            print(f"The image's packages are for Python {version}, so they are not used")
        return
    folders = [Path(each) for each in sys.path if each.endswith(("site-packages", "dist-packages"))]
    for mark in site.glob(f"*.dist-info/{MARK}"):
        shutil.rmtree(str(mark.parent))
    if step == "offer":
        own = distributions([site])
        for name, info in distributions(folders).items():
            if name not in own:
                write_stub(info, site)
    else:
        for folder in (Path(sysconfig.get_path("scripts")), Path(sys.executable).parent, Path(USER_BASE or "/", "bin")):
            for script in folder.glob("*") if os.access(str(folder), os.R_OK) else []:
                write_command(script, env)
    # Its name comes last, so that what the project installs wins.
    (site / "zz-image.pth").write_text("".join(f"import site; site.addsitedir({str(each)!r})\n" for each in folders))


main(sys.argv[1], Path(sys.argv[2]))
