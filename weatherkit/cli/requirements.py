"""Write a project's requirements.txt so that it installs the running copy of weatherkit.

weatherkit is not on PyPI, where anyone could register the name, so the file never asks for the
name alone. It holds a remote URL if weatherkit was installed from one. A local path exists neither
on another machine nor in a Docker build, so a local copy is packed into the project as a wheel.
"""

import base64
import hashlib
import json
import re
import zipfile
from collections.abc import Mapping
from importlib.metadata import Distribution, distribution
from pathlib import Path

PACKAGE_DIRECTORY = Path(__file__).parent.parent
WHEEL_METADATA = b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
URL_REQUIREMENTS = """\
# The weatherkit that wrote this project. It is not on PyPI.
weatherkit @ {url}
"""
WHEEL_REQUIREMENTS = """\
# The weatherkit that wrote this project: the wheel beside this file. Commit both.
# weatherkit is not on PyPI, and PyPI accepts no version with a "+", so only that wheel can match.
--find-links .
weatherkit=={version}
"""


def write_requirements(path: Path, starter_files: Mapping[str, Path]) -> list[Path]:
    """Write the requirements file `path`, and a wheel beside it if needed. Return their paths.

    Args:
        starter_files: The files that `weatherkit init` copies, by name, for the wheel to carry.
    """
    installed = distribution("weatherkit")
    if url := get_remote_url(installed):
        path.write_text(URL_REQUIREMENTS.format(url=url), encoding="utf-8")
        return [path]
    wheel_path, version = _write_wheel(path.parent, installed, starter_files)
    path.write_text(WHEEL_REQUIREMENTS.format(version=version), encoding="utf-8")
    return [wheel_path, path]


def get_remote_url(installed: Distribution) -> str | None:
    """Return the pinned version control URL that `installed` came from, or None if it has none.

    Installers record the origin in direct_url.json (PEP 610), without credentials.
    """
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    vcs = origin.get("vcs_info")
    if not vcs or origin["url"].startswith("file:"):
        return None
    subdirectory = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
    return f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}{subdirectory}"


def _write_wheel(
    output_directory: Path, installed: Distribution, starter_files: Mapping[str, Path]
) -> tuple[Path, str]:
    """Pack the running code as a wheel, and return its path and version.

    A build backend cannot do this: it needs the network, and a source tree that may be gone.
    """
    root = PACKAGE_DIRECTORY.parent
    files = {
        path.relative_to(root).as_posix(): path.read_bytes()
        for package in ("weatherkit", "pure_function_calling")
        for path in sorted((root / package).rglob("*"))
        if path.is_file() and not re.search(r"/(\.|__pycache__)", path.relative_to(root).as_posix())
    }
    for name, path in starter_files.items():
        files[f"weatherkit/starter/{name}"] = path.read_bytes()

    # The content hash makes pip reinstall when the code differs and the release number does not.
    digest = hashlib.sha256(b"".join(files[name] for name in sorted(files))).hexdigest()
    version = f"{installed.version.partition('+')[0]}+sha{digest[:12]}"
    metadata_directory = f"weatherkit-{version}.dist-info"
    for name in ("METADATA", "entry_points.txt", "licenses/LICENSE"):
        text = (installed.read_text(name) or "").replace(
            f"\nVersion: {installed.version}\n", f"\nVersion: {version}\n"
        )
        files[f"{metadata_directory}/{name}"] = text.encode()
    files[f"{metadata_directory}/WHEEL"] = WHEEL_METADATA
    record = "".join(_format_record_line(name, content) for name, content in files.items())
    files[f"{metadata_directory}/RECORD"] = f"{record}{metadata_directory}/RECORD,,\n".encode()

    wheel_path = output_directory / f"weatherkit-{version}-py3-none-any.whl"
    with zipfile.ZipFile(wheel_path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as wheel:
        for name, content in files.items():
            wheel.writestr(name, content)
    return wheel_path, version


def _format_record_line(name: str, content: bytes) -> str:
    """Return the line for the file `name` in a wheel's RECORD: its path, hash and size."""
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"
