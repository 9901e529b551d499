"""Starting a study, logging a result and reverting. The caller holds the lock."""

import re
from dataclasses import asdict

from ...models.errors import ProbandaError, Refused
from ...models.experiments.charter import charter
from ...models.experiments.records import Result, Run, Study
from ...models.experiments.requests import Init, Log, Request
from ...models.experiments.summary import summarise
from ...models.experiments.verdicts import best_of, figure, judge, mismatches, reading_to_log
from ...models.limits import MAX_NAME_CHARS, MAX_PROSE_CHARS
from ...models.shell.secrets import excerpt, mask_secrets
from ...models.text.json import all_storable, storable
from ...models.text.json_object import Json
from ...models.text.times import format_time
from ...models.text.wording import some_of
from ...workspace.atomic import explained, replace_file
from ...workspace.git.commit import commit_folder
from ...workspace.git.repository import GitFailed
from ...workspace.git.revert import changes_since, revert_to
from ...workspace.study import append_line
from . import guards
from .bench import Bench, login, new_id


def slug(text: str, most: int) -> str:
    """Safe in a ref and in a file's name."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:most].strip("-") or "study"


def _refs(study_id: str) -> str:
    return f"refs/probanda/{slug(study_id, 64)}"


def init(bench: Bench, request: Init) -> Json:
    folder = bench.folder
    if folder.has_log():
        raise Refused(
            f"{folder.path} holds a study that has a log; `probanda experiment finish` puts it away"
        )
    if bench.prefix:
        _refuse_ignored(bench)
    name, checks = (
        mask_secrets(request.name)[:MAX_NAME_CHARS],
        request.checks and mask_secrets(request.checks),
    )
    study_id = f"{slug(name, 32)}-{new_id()}"
    protected = guards.protected_paths(bench, request.protect)
    snapshot = bench.snapshots.save("The start of a study", guards.protected_files(bench, protected))
    bench.snapshots.keep(f"{_refs(study_id)}/kept/0", snapshot)
    terms: Json = request.model_dump(exclude={"agent", "protect"}) | {"protected": protected}
    terms |= {"name": name, "checks": checks}
    study = Study(id=study_id, agent=bench.agent or login(), started=bench.now(), snapshot=snapshot, **terms)
    if request.checks and checks != request.checks:
        study = study.model_copy(update={"checks_masked": True})
        with explained(f"cannot write in {folder.path}"):
            replace_file(folder.checks_of(study), request.checks.encode(), new_mode=0o600)
        bench.warn(f"--checks seems to hold a secret, so only {folder.checks_of(study)} has it unmasked.")
    if earlier := folder.archive(f"before-{study_id}"):  # Its charter may hold someone's notes.
        bench.warn(f"The charter that was here is now in {earlier}.")
    for stale in ("run.json", "loop.json"):
        bench.forget(stale)
    folder.start(study, charter(study))
    if unsaved := bench.snapshots.scene(snapshot).unsaved:
        bench.warn(storable(f"These can be neither reverted nor protected: {some_of(unsaved, 10)}"))
    text = f'Started "{study.name}". Its charter is {folder.charter}. Measure the baseline next.'
    return {"study": study.id, **terms, "charter": str(folder.charter), "text": text}


def _refuse_ignored(bench: Bench) -> None:
    try:
        bench.repository.git("check-ignore", "--quiet", "--", f"./{bench.prefix.rstrip('/')}")
    except GitFailed:
        return
    raise Refused(f"git ignores {bench.workspace}, so nothing in it could be reverted; run `git init` there")


def log(bench: Bench, request: Log, veto: str | None = None) -> Json:
    """`veto` is a reason not to keep it, whatever it measured."""
    study, results = bench.study, bench.results()
    run = reading_to_log(study, bench.pending(), request.value, new_id())
    best, measured = best_of(study, results), _as_measured(bench, run)
    verdict = judge(study, run, best)
    tampered, flags = guards.objections(bench, run, measured, best)
    if (veto := tampered or veto) and not run.failure:
        verdict = verdict._replace(status="discarded", reason=veto)
    index = 1 + max([len(results) + len(bench.folder.results()[1]), *(each.index for each in results)])
    kept, snapshot = verdict.status == "kept", None
    if kept:
        bench.snapshots.keep(f"{_refs(study.id)}/kept/{index}", snapshot := measured)
        _warn_of_unmeasured_changes(bench, measured)
        bench.warn(*(f"Check that the gain of run {index} is real: {flag}." for flag in flags))
    result = Result(
        **run.model_dump(exclude={"failure", "reason", "tree", "snapshot", "folder"}),
        **verdict._asdict(),
        index=index,
        idea=excerpt(request.idea, MAX_PROSE_CHARS),
        unit=study.unit,
        kept=kept,
        timestamp=format_time(bench.now()),
        supplied=request.value,
        mismatch=mismatches(run, request.value),
        flags=flags,
        agent=bench.agent or study.agent,
        snapshot=snapshot,
    )
    append_line(bench.folder.log, result.model_dump_json())  # From here on it counts, whatever else fails.
    bench.forget("run.json")
    if result.mismatch:
        bench.warn(
            f"Mismatch: {request.value:g} was given, which is not what the run measured. The run counts."
        )

    value = "" if result.value is None else f" at {figure(result.value, study.unit)}"
    headline = f"Run {index} {verdict.status.replace('_', ' ')}{value}"
    reply: Json = result.model_dump(exclude={"v", "id", "snapshot"}) | {
        "best": summarise(study, [*results, result])["best"],
        "commit": commit_study(bench, f"Experiment: {headline.lower()}"),
        "reverted": None,
        "text": f"{headline}: {verdict.reason}.",
    }
    if not kept and (bench.config.auto_revert if request.auto_revert is None else request.auto_revert):
        try:
            reply["reverted"] = undone = revert(bench, request)
            reply["text"] += f" {undone['text']}"
        except ProbandaError as error:
            reply["revert_error"] = f"the result is logged, but the revert failed: {error}"
            bench.warn(reply["revert_error"])
    elif not kept:
        reply["text"] += " Revert before the next idea."
    return reply


def _as_measured(bench: Bench, run: Run) -> str:
    """The snapshot that a keep keeps. A value that was given with no run is about the files as they are."""
    if run.snapshot and bench.repository.resolve(run.snapshot):
        return run.snapshot
    now = bench.snapshots.save("As logged", guards.protected_files(bench, bench.study.protected))
    if run.snapshot or run.tree not in (None, bench.repository.git("rev-parse", f"{now}^{{tree}}")):
        raise Refused("the files as they were measured are gone; run again")
    return now


def _warn_of_unmeasured_changes(bench: Bench, measured: str) -> None:
    if changed := [change.path for change in changes_since(bench.snapshots, measured).changes]:
        bench.warn(
            storable(f"Changed since the run: {some_of(changed)}. ")
            + "What is kept is the files as they were measured, and a revert returns to those."
        )


def commit_study(bench: Bench, message: str, *, noted: bool = True) -> str | None:
    try:
        return commit_folder(bench.repository, f"{bench.prefix}.auto", " ".join(message.split()))
    except (ProbandaError, OSError) as error:
        if noted:
            bench.note("commit_failed", error=storable(str(error)))
        bench.warn(storable(f".auto/ is written but not committed: {error}"))
        return None


def revert(bench: Bench, _: Request) -> Json:
    study = bench.study
    try:
        with explained("the revert failed"):
            index, snapshot = _last_kept(bench)
            state = f"run {index}" if index else "the start"
            ref, scratch = f"{_refs(study.id)}/reverted/after-{index}", bench.folder.local("restoring")
            done = revert_to(bench.snapshots, snapshot, ref, f"Work that was reverted to {state}", scratch)
    except ProbandaError as error:
        bench.note("revert_failed", error=storable(str(error)))
        raise
    bench.forget("run.json")
    bench.note("revert", index=index, ref=done.ref)
    reply: Json = all_storable(asdict(done))
    bench.warn(*reply.pop("warnings"))
    if done.left_alone:
        bench.warn(
            f"Left as they are (other repositories, or too large): {', '.join(reply['left_alone'][:10])}"
        )
    undone = [
        f"{what} {some_of(paths, 10)}"
        for what, paths in (
            ("restored", reply["restored"]),
            ("removed", reply["removed"]),
            ("moved back", reply["moved_back"]),
        )
        if paths
    ]
    text = (
        f"Reverted to {state}: {'; '.join(undone)}."
        if undone
        else f"Nothing to revert: the files are as at {state}."
    )
    if done.ref:
        text += f" The work is saved in {done.ref}"
    return reply | {"index": index, "text": text}


def has_changes(bench: Bench) -> bool:
    """Whether a revert would do anything."""
    return bool(changes_since(bench.snapshots, _last_kept(bench)[1]).changes)


def _last_kept(bench: Bench) -> tuple[int, str]:
    study, results = bench.study, bench.results()
    states = [(0, study.snapshot), *((each.index, each.snapshot) for each in results if each.kept)]
    index, snapshot = states[-1]
    if bench.folder.results()[1]:  # A damaged line may have been a keep. Its ref still knows.
        readable = {each.index for each in results}
        for line in bench.repository.git("for-each-ref", f"{_refs(study.id)}/kept").splitlines():
            found = re.fullmatch(r"(\w+) commit\t.*/(\d+)-\w+", line)
            if found and int(found[2]) > index and int(found[2]) not in readable:
                index, snapshot = int(found[2]), found[1]
    if snapshot is None or not bench.repository.resolve(snapshot):
        raise Refused(
            "the last kept state is not in this repository; "
            "in a clone, run `git fetch origin 'refs/probanda/*:refs/probanda/*'`"
        )
    return index, snapshot
