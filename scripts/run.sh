#!/bin/sh
# Reports on $LOGS in the user's own store, or else on the synthetic example in a throwaway one.
set -eu

if [ -n "${LOGS:-}" ]; then
    # Not every shell expands the tilde in `make run LOGS=~/logs`.
    case $LOGS in "~" | "~/"*) LOGS=$HOME${LOGS#"~"} ;; esac
    .venv/bin/probanda report -- "$LOGS"
    echo
    echo "To put probanda on your PATH: . .venv/bin/activate"
    exit
fi

unset PROBANDA_BROKER PROBANDA_DATABASE PROBANDA_NAMESPACE PROBANDA_AGENT
PROBANDA_HOME=$(mktemp -d)
export PROBANDA_HOME
trap 'rm -rf "$PROBANDA_HOME"' EXIT
trap 'exit 130' INT TERM
.venv/bin/probanda report examples/transcripts
echo
echo "That was a synthetic example, and its store is not kept. For your own: make run LOGS=~/.claude/projects"
