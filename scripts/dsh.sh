#!/bin/sh
# `typecheck` checks the DSH plugin with the pinned TypeScript, which needs npm.
# `install` puts the pinned DSH into its own virtual environment in .harnesses, for the tests that drive it.
set -eu
cd "$(dirname "$0")/.."

is_installed() { [ "$(cat "$folder/.installed" 2>/dev/null)" = "$pinned" ]; }

case $1 in
typecheck)
    folder=.harnesses/typescript pinned='typescript@7.1.2 @types/node@22.20.8'
    if ! command -v npm >/dev/null; then
        echo "npm is missing, so the DSH plugin is not type-checked." >&2
        [ -z "${CI:-}" ]
        exit
    fi
    if ! is_installed; then
        mkdir -p $folder
        # shellcheck disable=SC2086
        npm install --prefix $folder --ignore-scripts --no-audit --no-fund --no-package-lock --save-exact $pinned >&2
        echo "$pinned" >$folder/.installed
    fi
    $folder/node_modules/.bin/tsc -p plugins/dsh
    ;;
install)
    folder=.harnesses/dsh pinned='deepseek-harness-sdk==0.2.1rc2 deepseek-harness-runtime-bin==0.2.1rc2'
    if is_installed; then exit 0; fi
    echo "Installing $pinned into $folder..." >&2
    .venv/bin/python -m venv --clear --without-pip $folder
    # shellcheck disable=SC2086
    if .venv/bin/python -m pip --python $folder/bin/python install -q --disable-pip-version-check $pinned >&2; then
        echo "$pinned" >$folder/.installed
    else
        echo "DSH is not installed, so its tests cannot run." >&2
    fi
    ;;
esac
