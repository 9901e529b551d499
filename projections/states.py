"""The machines' states as of the last snapshot. A session's are read together, so they share one row."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache

import orjson
from sqlalchemy import Connection

from ..models.engine.states import StateKey
from .db import bulk
from .db.columns import blobs, texts
from .tables import projection

Owner = tuple[str, str]
"""An agent and a session, which is empty for the states that span the agent."""

state_rows = projection("state_rows", "agent session", *texts("agent session"), *blobs("packed"))

# What most rows say, which the compression then need not. Stored rows depend on it, so it must never change.
_COMMON = (
    b'["clocks","/1"]\t{"latest_at":null,"leap":null}\n'
    b'["failure-rate","tools-work/1"]\t{"calls":{"bash":1,"grep":1,"read":1,"edit":1},"failures":{}}\n'
    b'["sessions",""]\t{"first_at":17,"last_at":17,"stretch":0,"events":1,"depth":0,"ended":false,'
    b'"ahead_ms":0,"leapt_from":null,"just_leapt":false,"was_behind":false}\n'
    b'["asks",""]\t{"calls":0,"calls_since_last":null,"since_user_message":0,"tools":["Bash","Grep","Read"]}\n'
    b'["claims","claims-hold/1"]\t{"runs":{},"latest":{},"started":true,"root":null,"languages":[],'
    b'"last_command":null,"stashed":false,"has_hooks":false,"is_fixing_lint":false,"untested":[],'
    b'"reported_back":[]}\n'
    b'["read-repeat","rereads/1"]\t{"files":{"/src/":{"times":[17],"held":[[17]]}}}\n'
    b'["burst","plans-first/1"]\t["burst","looks-first/1"]\t{"last_call_at":null,"prepared_at":null,'
    b'"current":{"started_at":0,"calls":0,"counted":0,"known":0,"failures":0,"prepared":null,'
    b'"long_enough":false,"judged":false}}\n'
    b'["rates","/1"]\t{"stretch":0,"started_at":0,"ended_at":null,"groups":{"":[1,0]},"held":null,"leap":null}'
)
_WINDOW_BITS = -13  # With no header, and small, as setting up would cost more than compressing.


@lru_cache(maxsize=4096)
def _label(machine: str, revision: str) -> bytes:
    return orjson.dumps((machine, revision))


def pack(states: Mapping[StateKey, bytes]) -> bytes:
    """Of one owner. A line for each, as compact JSON has no tab and no line break."""
    lines = b"\n".join([b"%b\t%b" % (_label(key[0], key[1]), state) for key, state in states.items()])
    packer = zlib.compressobj(3, wbits=_WINDOW_BITS, memLevel=4, zdict=_COMMON)
    return packer.compress(lines) + packer.flush()


def unpack(owner: Owner, packed: bytes) -> dict[StateKey, bytes]:
    states: dict[StateKey, bytes] = {}
    for line in zlib.decompressobj(_WINDOW_BITS, _COMMON).decompress(packed).splitlines():
        label, _, state = line.partition(b"\t")
        machine, revision = orjson.loads(label)
        states[StateKey(machine, revision, *owner)] = state
    return states


def read(connection: Connection, generation: int, owners: Iterable[Owner]) -> dict[StateKey, bytes]:
    rows = bulk.lookup(connection, state_rows, generation, list(owners), "t.agent, t.session, t.packed")
    return {key: state for *owner, packed in rows for key, state in unpack(tuple(owner), packed).items()}


def write(connection: Connection, generation: int, changed: Mapping[StateKey, bytes]) -> None:
    """The owners' other states stay as they are."""
    by_owner: defaultdict[Owner, dict[StateKey, bytes]] = defaultdict(dict)
    for key, state in {**read(connection, generation, {key[2:] for key in changed}), **changed}.items():
        by_owner[key[2:]][key] = state
    rows = [(generation, *owner, pack(own)) for owner, own in by_owner.items()]
    bulk.upsert(connection, state_rows, rows, "replace")
