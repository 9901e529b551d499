"""The end of a study: its files are put away, and its kept code can be committed."""

from ...models.errors import NotFound, Refused
from ...models.experiments.records import Result, Study
from ...models.experiments.requests import Finish
from ...models.experiments.summary import summarise
from ...models.text.json import all_storable
from ...models.text.json_object import Json
from ...models.text.wording import some_of
from ...workspace.git.commit import commit_paths
from ...workspace.git.repository import literal
from .bench import Bench
from .library import local_studies
from .steps import commit_study, slug


def finish(bench: Bench, request: Finish) -> Json:
    """Also puts away another tool's log, so that a study can start in its place."""
    folder = bench.folder
    if request.commit and folder.study() is None and not folder.has_log():
        if not (studies := local_studies(bench)):
            raise NotFound(f"no study in {bench.here}, and none that has finished")
        return all_storable(_kept_code(bench, *studies[-1], commit=True))
    foreign = folder.study() is None and folder.has_log()
    reply: Json = {}
    if not foreign:
        study, results = bench.study, bench.results()
        reply = summarise(study, results) | _kept_code(bench, study, results, commit=request.commit)
        bench.note("finish", index=reply["best_index"], value=reply["best"])
    archive = folder.archive("earlier" if foreign else slug(bench.study.id, 64))
    for name in ("run.json", "loop.json"):
        bench.forget(name)
    commit = commit_study(bench, "Experiment: finish the study", noted=not foreign)
    text = f"{reply.get('line', '')} Finished; its files are in {archive}\n{reply.get('text', '')}".strip()
    return all_storable(reply | {"archive": str(archive), "commit": commit, "text": text})


def _kept_code(bench: Bench, study: Study, results: list[Result], *, commit: bool) -> Json:
    kept = [each for each in results if each.kept and each.snapshot]
    files = _uncommitted(bench, study.snapshot, kept[-1].snapshot) if kept else []
    reply: Json = {"kept_files": files, "kept_commit": None, "text": "No kept change awaits a commit."}
    if files and not commit:
        reply["text"] = f"The kept changes to {some_of(files)} are not committed. To commit just those: "
        reply["text"] += "probanda experiment finish --commit"
    elif files:
        now = bench.snapshots.take(also=files)[0]
        if since := set(files).intersection(bench.snapshots.differing(kept[-1].snapshot or now, now)):
            raise Refused(
                f"{some_of(sorted(since))} changed after the last kept run; revert first, or commit with git"
            )
        ideas = "".join(f"\n- {' '.join(each.idea.split())}" for each in kept[1:])
        message = f'Keep the gains of the study "{" ".join(study.name.split())}"\n\n'
        message += f"{summarise(study, results)['line']}\n{ideas}"
        reply["kept_commit"] = commit_paths(bench.repository, files, message.strip())
        reply["text"] = f"Committed the kept changes to {some_of(files)}."
    return reply


def _uncommitted(bench: Bench, start: str | None, kept: str | None) -> list[str]:
    """The files that the study changed, and that git shows as changed."""
    git = bench.repository
    if not (start and kept and git.resolve(start) and git.resolve(kept)):
        return []
    entries = git.fields("status", "--porcelain", "-z", "-uall", "--no-renames", "--", literal(bench.prefix))
    return sorted({entry[3:] for entry in entries}.intersection(bench.snapshots.differing(start, kept)))
