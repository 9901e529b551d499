"""Notices that the background process has laid ready, and answers that a hook waits for.

A notice is the file NAME. A hook creates NAME.taken before it prints it and NAME.given after, so parallel
hooks print it once, and only a crash between the two makes it come again.
"""

import json
import time

from ....models import limits
from ....models.light_typing import Any
from .folder import Folder, name_for

Notice = dict[str, Any]

_ABANDONED_SECONDS = 30
_KEYWORDS = "keywords.json"


def take(
    folder: Folder, *, findings: bool, session: str | None = None, only_own: bool = False
) -> dict[str, str]:
    """The texts by name, oldest first, as many as a harness shows whole. The rest wait for the next step.

    A notice for one session is left for that `session`.
    """
    names = folder.names("notices")
    waiting: list[tuple[int, str, str]] = []
    for name in names:
        if "." not in name and f"{name}.taken" not in names and (data := folder.read(f"notices/{name}")):
            notice = json.loads(data)
            is_mine = notice["session"] == session if notice.get("session") else not only_own
            if is_mine and (findings or notice["kind"] != "finding"):
                waiting.append((notice["order"], name, notice["text"]))
    taken: dict[str, str] = {}
    for _, name, text in sorted(waiting):
        if taken and sum(map(len, (*taken.values(), text))) > limits.MAX_CONTEXT_CHARS:
            break
        # If it has gone by now, another hook gave it and its marks were cleared.
        if folder.create(f"notices/{name}.taken") and folder.changed_at(f"notices/{name}"):
            taken[name] = text
    return taken


def mark_given(folder: Folder, name: str) -> None:
    folder.create(f"notices/{name}.given")


def given(folder: Folder) -> list[str]:
    """The ids of the notices that hooks have printed."""
    marks = (name for name in folder.names("notices") if name.endswith(".given"))
    notices = (folder.read(f"notices/{mark.removesuffix('.given')}") for mark in marks)
    return [json.loads(data)["id"] for data in notices if data]


def sessions_with_notices(folder: Folder) -> list[str]:
    notices = (folder.read(f"notices/{name}") for name in folder.names("notices") if "." not in name)
    return [session for data in notices if data and (session := json.loads(data).get("session"))]


def keep_keywords(folder: Folder, keywords: list[list[str]]) -> None:
    if (data := json.dumps(keywords).encode()) != (folder.read(_KEYWORDS) or b"[]"):
        folder.write(_KEYWORDS, data)


def may_break_a_check(folder: Folder, calls: list[dict[str, Any]]) -> bool:
    if not (calls and (data := folder.read(_KEYWORDS))):
        return False
    texts = [f"{call['tool']} {call.get('args')} {call.get('result')}".lower() for call in calls]
    return any(all(word in text for word in words) for words in json.loads(data) for text in texts)


def lay_ready(folder: Folder, pending: list[Notice], acknowledged: list[str]) -> None:
    """Makes the folder hold what the inbox holds."""
    wanted = {name_for(notice["id"]): notice for notice in pending}
    done = set(map(name_for, acknowledged)) - wanted.keys()
    present = folder.names("notices")
    for name in sorted({each.partition(".")[0] for each in present}):
        taken_at = folder.changed_at(f"notices/{name}.taken")
        was_given = folder.changed_at(f"notices/{name}.given")
        if name in done or (name not in wanted and not taken_at):
            for suffix in ("", ".given", ".taken"):
                folder.remove(f"notices/{name}{suffix}")
        elif taken_at and not was_given and time.time() - taken_at > _ABANDONED_SECONDS:
            folder.remove(f"notices/{name}.taken")
    add_missing(folder, pending, present)


def add_missing(folder: Folder, pending: list[Notice], present: list[str]) -> None:
    """Without the folder's lock, list `present` before reading the inbox, or a notice could come twice."""
    for notice in pending:
        if (name := name_for(notice["id"])) not in present:
            text = notice["text"][: limits.MAX_CONTEXT_CHARS]
            kept = {"id": notice["id"], "kind": notice.get("kind"), "text": text, "order": time.time_ns()}
            kept["session"] = notice.get("session")
            folder.write(f"notices/{name}", json.dumps(kept).encode(), durable=True)


def answer(folder: Folder, entry: str, text: str) -> None:
    folder.write(f"answers/{entry}", text.encode("utf-8", "replace"))


def await_answer(folder: Folder, entry: str, seconds: float) -> str | None:
    deadline = time.monotonic() + seconds
    while (data := folder.read(f"answers/{entry}")) is None:
        if time.monotonic() > deadline:
            return None
        time.sleep(0.01)
    folder.remove(f"answers/{entry}")
    return data.decode()
