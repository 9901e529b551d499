"""A scripted stand-in for an agent: it tries the first idea that the history does not have."""

import json
import os
import sys
from pathlib import Path

IDEAS = (
    "preset=1 delta=1 delta=4 delta=8 drop_bits=2 lp=3 lc=0 lp=2 pb=3 nice_len=64 "
    "preset=6 columns=true delta=2 pb=0 lp=0 nice_len=273 lc=1 lc=4 preset=9 delta=16"
)

lines = Path(os.environ["PROBANDA_HISTORY"]).read_text(encoding="utf-8").splitlines()
tried = {json.loads(line)["idea"] for line in lines}
idea = next((idea for idea in IDEAS.split() if idea not in tried), None)
if idea is None:
    sys.exit("no idea is left")
name, value = idea.split("=")
path = Path("settings.json")
path.write_text(json.dumps(json.loads(path.read_text()) | {name: json.loads(value)}) + "\n")
print(idea)
