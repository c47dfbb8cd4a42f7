"""Adds the libraries that the nodes need and ComfyUI's Python lacks, and changes none that is there.

ComfyUI-Manager runs this when it installs or updates the pack. The pack itself never does.
A requirements file cannot do the job: OpenCV comes under four names that overwrite one another's files, and pip
upgrades NumPy to suit the newest OpenCV or tifffile.
"""

import site
import subprocess
import sys
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

OPENCV = "opencv-python-headless"
# ComfyUI's portable build for Windows starts without the user's own packages; the Manager starts this script with them.
IS_PORTABLE = "python_embeded" in sys.executable
PYTHON = [sys.executable, "-s"] if IS_PORTABLE else [sys.executable]


def needed() -> list[Requirement]:
    lines = Path(__file__).with_name("requirements-nodes.txt").read_text(encoding="utf-8").splitlines()
    return [Requirement(line) for line in lines if line and not line.startswith("#")]


def installed() -> dict[str, Version]:
    """Of two copies of a library, the one that Python imports. The remains of broken installations are left out."""
    versions: dict[str, Version] = {}
    for about in (one.metadata for one in metadata.distributions()):
        try:
            if "Name" in about and "Version" in about:
                versions.setdefault(canonicalize_name(about["Name"]), Version(about["Version"]))
        except InvalidVersion:
            continue
    return versions


def add(library: Requirement) -> bool:
    """Install the newest release that suits everything as it is."""
    # An environment that uv made has no pip. The Manager then uses uv, and so brings it along.
    pip = ["pip", "install"] if find_spec("pip") else ["uv", "pip", "install", "--python", sys.executable]
    with TemporaryDirectory() as folder:
        Path(folder, "held.txt").write_text("\n".join(f"{name}=={version}" for name, version in installed().items()))
        command = [*PYTHON, "-m", *pip, "--only-binary", ":all:", "--constraint", "held.txt", str(library)]
        return subprocess.run(command, cwd=folder).returncode == 0


def main() -> None:
    if IS_PORTABLE:
        sys.path = [folder for folder in sys.path if folder != site.getusersitepackages()]
    versions, failed = installed(), []
    for library in needed():
        if library.name == OPENCV and find_spec("cv2"):
            continue
        version = versions.get(canonicalize_name(library.name))
        if version is None:
            if not add(library):
                failed.append(library.name)
        elif not library.specifier.contains(version, prereleases=True):
            print(
                f"SceneMate needs {library} for some of its work. You have {version}, which was left as it is, because"
                f' another pack may need it. To upgrade it, run: {" ".join(PYTHON)} -m pip install "{library}"'
            )
    if failed:
        sys.exit(f"SceneMate could not add {', '.join(failed)}. The lines above say why. No other library was changed.")
    print("SceneMate is installed. Restart ComfyUI.")


if __name__ == "__main__":
    main()
