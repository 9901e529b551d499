#!/bin/sh
# Installs the pinned Claude Code and Codex into .harnesses, for the tests that drive them. Needs npm.
set -eu
cd "$(dirname "$0")/.."
pinned='@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3'

if [ "$(cat .harnesses/.installed 2>/dev/null)" = "$pinned" ]; then exit 0; fi
if ! command -v npm >/dev/null; then
    echo "npm is missing, so Claude Code and Codex are not installed and their tests cannot run." >&2
    exit 0
fi
echo "Installing $pinned into .harnesses..." >&2
mkdir -p .harnesses
# shellcheck disable=SC2086
npm install --prefix .harnesses --ignore-scripts --no-audit --no-fund --no-package-lock --save-exact $pinned >&2
echo "$pinned" >.harnesses/.installed
