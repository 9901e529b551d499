import pytest

from probanda.models.text.times import DAY, format_time
from support.importing import NOW
from support.transcripts import REFUSAL, START, Transcript

TOKEN = "ghp_" + "a1B2" * 9


def test_a_call_carries_its_metadata(read):
    t = Transcript(cwd="/home/me/shop")
    call_id = t.call("Read", {"file_path": "a.py", "offset": 5, "limit": 10, "other": 1}, batch="m1")
    t.wait(250)
    t.result(call_id)
    outcome = read(t)
    (call,) = outcome.events
    assert (call.id, call.agent, call.session, call.depth) == (call_id, "claude-code", "s1", 0)
    assert (call.at, call.duration_ms, call.ok, call.batch) == (START + 1000, 1250, True, "m1")
    assert (call.args, call.cwd) == ({"file_path": "a.py", "offset": 5, "limit": 10}, "/home/me/shop")
    assert call.labels == {
        "harness": "claude-code",
        "model": "model-1",
        "project": "shop",
        "source": "transcript",
    }
    assert outcome.run.sessions == {("claude-code", "s1")}


def test_the_project_is_the_first_folder_also_on_windows(read):
    t = Transcript(cwd="C:\\code\\shop\\")
    t.read("a.py")
    t.cwd = "C:\\code\\shop\\src"
    t.read("a.py")
    assert [call.labels["project"] for call in read(t).calls] == ["shop", "shop"]


def test_fingerprints_cover_the_whole_input_in_any_key_order(read):
    t = Transcript()
    for tool_input in ({"a": 1, "b": 2**70}, {"b": 2**70, "a": 1}, {"a": 2, "b": 2**70}):
        t.tool("Edit", tool_input)
    first, same, other = (call.fingerprint for call in read(t).calls)
    assert first == same != other


def test_events_come_in_call_order_whenever_results_arrive(read):
    t = Transcript()
    t.result("c")
    for call_id in "abc":
        t.call("Read", call_id=call_id, batch="m1")
    t.result("b", "gone", error=True)
    t.result("a")
    assert [(call.id, call.ok) for call in read(t).calls] == [("a", True), ("b", False), ("c", True)]


@pytest.mark.parametrize(
    ("output", "why"),
    [
        (f"{REFUSAL} The user said: use my own words", "refused"),
        ("Claude requested permissions to use WebFetch.", "needs approval"),
        ("This command requires approval", "needs approval"),
        ("Permission to use Bash with command rm x has been denied.", "blocked"),
        ("[Request interrupted by user for tool use]", "interrupted"),
        ("Exit code 137\n[Request interrupted by user for tool use]", "interrupted"),
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", "cancelled"),
    ],
)
def test_a_stopped_call_is_no_failure(read, output, why):
    t = Transcript()
    t.tool("Bash", {"command": "make"}, output, error=True)
    assert [(call.ok, call.error) for call in read(t).calls] == [(None, why)]


@pytest.mark.parametrize(
    ("command", "output", "ok", "error"),
    [
        ("grep x a.py", "Exit code 1", True, None),
        ("grep x a.py", "Exit code 2\ngrep: a.py: No such file", False, "grep: a.py: No such file"),
        ("make", "Exit code 1", False, "Exit code 1"),
        ("make", "Exit code 2\n\nbuilding\n\x1b[31merror: no rule\x1b[0m", False, "error: no rule"),
        ("gh pr merge", "Exit code 1\nThis branch requires approval", False, "This branch requires approval"),
        (
            "./a.py",
            'Traceback (most recent call last):\n  File "error.py"\nKeyError: 1',
            False,
            "KeyError: 1",
        ),
        (
            "make",
            [{"type": "text", "text": "<tool_use_error>Bad input</tool_use_error>"}],
            False,
            "Bad input",
        ),
    ],
)
def test_a_flagged_result_is_judged_by_exit_code_and_keeps_its_telling_line(read, command, output, ok, error):
    t = Transcript()
    t.tool("Bash", {"command": command}, output, error=True)
    assert [(call.ok, call.error) for call in read(t).calls] == [(ok, error)]


@pytest.mark.parametrize(
    ("asked", "came_back", "kept"),
    [
        ({}, (1, 2000, 5000), {"offset": 1, "limit": 2000}),
        ({"limit": 100}, (1, 40, 40), {}),
        ({"offset": 30, "limit": 100}, (30, 11, 40), {"offset": 30}),
        ({"offset": 30, "limit": 10}, (30, 10, 40), {"offset": 30, "limit": 10}),
        ({"offset": "30", "limit": [1]}, (None, None, None), {"offset": 30}),
    ],
)
def test_a_read_keeps_the_lines_that_came_back(read, asked, came_back, kept):
    t = Transcript()
    file = dict(zip(("startLine", "numLines", "totalLines"), came_back, strict=True))
    t.tool("Read", {"file_path": "a.py", **asked}, details={"file": file})
    assert read(t).calls[0].args == {"file_path": "a.py", **kept}


def test_only_a_persons_words_are_prompts(read):
    t = Transcript()
    typed = t.prompt("Fix it")
    from_editor = t.prompt([{"type": "text", "text": "<ide_selection>x"}, {"type": "text", "text": "Why?"}])
    for injected in ("Warmup", "<command-name>/clear", "<bash-input>ls", "[Request interrupted by user]", ""):
        t.prompt(injected)
    t.prompt("Skill text", isMeta=True)
    t.prompt("Look around", isSidechain=True, agentId="x")
    t.read("a.py")
    t.compact()
    assert [event.id for event in read(t).of("message")] == [typed["uuid"], from_editor["uuid"]]


def test_a_compaction_has_the_labels_of_the_calls_around_it(read):
    t = Transcript()
    t.read("a.py")
    t.compact()
    call, compaction = read(t).events
    assert (compaction.type, compaction.labels) == ("compaction", call.labels)


def test_text_that_the_harness_wrote_is_no_reply(read):
    t = Transcript()
    real = t.reply("Hello")
    t.model = "<synthetic>"
    t.reply("No response requested.")
    assert [(event.id, event.role) for event in read(t).events] == [(real["uuid"], "assistant")]


def test_a_subagent_has_its_own_session_also_when_seen_only_in_progress_records(read):
    child, parent = Transcript(subagent="x"), Transcript()
    child.read("a.py")
    parent.mirror(child)
    assert [(call.session, call.depth) for call in read(child).calls] == [("s1/x", 1)]
    assert read(parent).calls == read(child).calls


def test_unnamed_subagents_are_told_apart_by_their_chains(read):
    t = Transcript()
    for name in "ab":
        t.prompt(uuid=name, parentUuid=None, isSidechain=True)
    for name in "ab":
        t.result(t.call("Read", parentUuid=name, isSidechain=True))
    assert [call.session for call in read(t).calls] == ["s1/a", "s1/b"]


def test_the_session_comes_from_each_record(read):
    t = Transcript()
    t.read("a.py")
    t.session = "s2"
    t.read("a.py")
    assert read(t, agent="me").run.sessions == {("me", "s1"), ("me", "s2")}


def test_unknown_records_are_ignored_and_broken_ones_named(read):
    t = Transcript()
    t.records += [{"type": "summary", "leafUuid": "x"}, {"type": "brand-new"}, {}]
    t.call("Read", timestamp="yesterday")
    t.call("Read", timestamp=format_time(NOW + 2 * DAY))
    t.call("Read", sessionId=None)
    t.call(None)
    good = t.read("a.py")
    outcome = read(t)
    assert outcome.ids == [good]
    assert [(line, reason.partition(":")[0]) for line, reason in outcome.faults] == [
        (4, "timestamp"),
        (5, "timestamp"),
        (6, "sessionId"),
        (7, "a tool_use block"),
    ]


def test_no_secret_or_content_reaches_an_event_or_a_bookmark(ingest, log):
    t = Transcript()
    t.prompt("PRIVATE prompt")
    t.reply(f"PRIVATE thought.\n\nAll tests pass with {TOKEN}.")
    t.tool("Write", {"file_path": "a.py", "content": "PRIVATE"}, "PRIVATE")
    t.bash(f"GITHUB_TOKEN={TOKEN} pytest")
    t.bash("make", f"error: {'x' * 280} {TOKEN}\nPRIVATE", exit_code=2)
    t.call("Bash", {"command": f"curl -H 'Authorization: Bearer {TOKEN}' localhost"})
    t.result("call-to-come", f"error: bad {TOKEN}\nPRIVATE", error=True)
    outcome = ingest(t.write(log))
    kept = "".join([*(event.model_dump_json() for event in outcome.events), *ingest.stored.values()])
    assert "curl" in kept
    assert "error: bad" in kept
    assert "PRIVATE" not in kept
    assert TOKEN[:8] not in kept


@pytest.mark.parametrize(
    ("words", "error"), [("", "interrupted"), (" To tell you how to proceed, the user said: no", "refused")]
)
def test_a_plan_counts_as_refused_only_with_the_users_words(read, words, error):
    log = Transcript()
    log.tool(
        "ExitPlanMode",
        {"plan": "x"},
        f"The user doesn't want to proceed with this tool use.{words}",
        error=True,
    )
    assert [(call.ok, call.error) for call in read(log).calls] == [(None, error)]
