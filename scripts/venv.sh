#!/bin/sh
# Usage: venv.sh run|dev. Creates $VENV (.venv) if it is missing and installs the pinned versions into it.
# Does nothing when neither pyproject.toml nor constraints.txt has changed since the last time.
set -eu
cd "$(dirname "$0")/.."
flavour=$1 venv=${VENV:-.venv}

wanted=$(cat pyproject.toml constraints.txt | cksum)
for stamp in "$venv/.installed-dev" "$venv/.installed-$flavour"; do
    if [ -f "$stamp" ] && [ "$(cat "$stamp")" = "$wanted" ]; then exit 0; fi
done

if [ ! -x "$venv/bin/python" ]; then
    python=$(sh scripts/python.sh)
    echo "Creating $venv with $python..." >&2
    "$python" -m venv "$venv"
fi
"$venv/bin/python" -m pip --version >/dev/null 2>&1 || "$venv/bin/python" -m ensurepip >&2

# Compiling the development tools takes longer than installing them, and most of their modules are never imported.
if [ "$flavour" = dev ]; then set -- --no-compile -e '.[dev]'; else set -- -e .; fi
echo "Installing Probanda and its dependencies into $venv (a minute or two the first time)..." >&2
"$venv/bin/python" -m pip install --quiet --disable-pip-version-check -c constraints.txt "$@" >&2
echo "$wanted" >"$venv/.installed-$flavour"
