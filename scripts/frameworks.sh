#!/bin/sh
# Installs the pinned LangGraph, OpenAI Agents SDK and Pydantic AI into their own virtual environment in .harnesses,
# for the tests that drive them.
set -eu
cd "$(dirname "$0")/.."
folder=.harnesses/frameworks pinned=tests/harness/frameworks/requirements.txt

if cmp -s $pinned $folder/.installed; then exit 0; fi
echo "Installing the agent frameworks into $folder..." >&2
.venv/bin/python -m venv --clear --without-pip $folder
if .venv/bin/python -m pip --python $folder/bin/python install -q --disable-pip-version-check \
    --no-compile --no-deps -r $pinned >&2; then
    cp $pinned $folder/.installed
else
    echo "The agent frameworks are not installed, so their test cannot run." >&2
fi
