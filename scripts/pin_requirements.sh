#!/usr/bin/env bash
# Rewrites requirements.txt from the ranges in pyproject.toml. Needs uv.
set -euo pipefail
cd "$(dirname "$0")/.."
pins=$(uv pip compile pyproject.toml --extra test --universal --python-version 3.11 --no-header --no-annotate --quiet)
printf '%s\n' "# Exact versions for Linux, macOS and Windows, written by scripts/pin_requirements.sh." "-e ." "$pins" >requirements.txt
