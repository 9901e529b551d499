#!/bin/sh
# Prints the name of a Python that Probanda runs on: $PYTHON if it is set, else the first that fits.
if [ -n "${PYTHON:-}" ]; then set -- "$PYTHON"; else set -- python3 python3.13 python3.12 python3.11; fi
for candidate; do
    if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
        echo "$candidate"
        exit 0
    fi
done
echo "error: Probanda needs Python 3.11 or later (tried: $*). Name one with PYTHON=/path/to/python." >&2
exit 1
