import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from probanda.models.errors import BadInput
from probanda.models.limits import MAX_PROSE_CHARS
from probanda.models.rules.block import BEGIN, END, HEADING, Rule, clean_rule, edit_rules, read_rules
from probanda.models.rules.markdown import split_lines

PLAN = Rule("h1", "Plan first.")
LOOK = Rule("h2", "Look first.")
PLAN_LINE = "- Plan first. <!-- probanda:rule h1 -->"
BLOCK = f"{BEGIN}\n{PLAN_LINE}\n{END}\n"

pieces = st.sampled_from(
    [
        BEGIN,
        END,
        PLAN_LINE,
        "<!--",
        "<!",
        "--",
        "-->",
        "```",
        "~~~",
        "\n",
        "\r",
        " ",
        "\0",
        "\u200b",
        "\ud800",
    ]
)
hostile = st.lists(pieces | st.text(max_size=3), max_size=8).map("".join)
rules = st.builds(
    Rule, st.sampled_from(["h1", "h2", "a b", "x-->", "é%41"]), st.just("Same.") | hostile.map("{}.".format)
)
paragraphs = st.sampled_from(
    ["# Title", "", "- item", "\x0c\u2028", f"```\n{BLOCK}```", f"    {END}", "\udcff"]
)
prose = st.lists(st.tuples(paragraphs, st.sampled_from(["\n", "\r\n", "\r"])).map("".join), max_size=5).map(
    "".join
)


def cleaned(some):
    return {Rule(rule.id, clean_rule(rule.text)) for rule in some}


def test_the_stored_form_is_version_1():
    assert edit_rules("# Notes\n", [PLAN, LOOK, Rule("h3", PLAN.text)]) == (
        "# Notes\n\n<!-- probanda:begin v1 -->\n## Rules confirmed with Probanda\n\n"
        "- Plan first. <!-- probanda:rule h1 h3 -->\n- Look first. <!-- probanda:rule h2 -->\n"
        "<!-- probanda:end -->\n"
    )


def test_a_shared_text_stays_until_its_last_hypothesis_lets_go():
    duplicate = Rule("h9", "Plan   first.\n")
    text = edit_rules(edit_rules("", [PLAN, duplicate]), remove=[PLAN])
    assert read_rules(text) == [Rule("h9", PLAN.text)]
    assert PLAN.text not in edit_rules(text, remove=[duplicate])


def test_lines_that_people_added_inside_the_block_stay():
    theirs = f"Our note.\n* Theirs.  <!-- probanda:rule other -->  \n```\n{PLAN_LINE}\n{END}\n```\n"
    text = edit_rules(f"{BEGIN}\n{PLAN_LINE}\n{theirs}\n{END}", [LOOK], [PLAN])
    assert text == f"{BEGIN}\n{theirs}- Look first. <!-- probanda:rule h2 -->\n\n{END}"
    assert read_rules(text) == [Rule("other", "Theirs."), LOOK]


def test_a_line_that_a_merge_doubled_is_one_rule_and_is_removed_whole():
    text = f"{BEGIN}\n{PLAN_LINE}\n{PLAN_LINE}\n{END}\n"
    assert read_rules(text) == [PLAN]
    assert edit_rules(text, remove=[PLAN]) == f"{BEGIN}\n{END}\n"


@pytest.mark.parametrize(
    "example",
    [
        f"```md\n{BLOCK}```\n",
        f"~~~\n```\n{BEGIN}\n~~~\n",
        f"````\n```\n{BLOCK}```\n````\n",
        f"- ```\n  {BEGIN}\n  ```\n",
        f"1. Like so:\n   ```\n   {END}\n   ```\n",
        f"    {BEGIN}\n",
        f"```not a fence``` and `{BEGIN}`\n",
    ],
)
def test_markers_in_an_example_are_not_the_block(example):
    assert read_rules(example) == []
    text = edit_rules(example, [LOOK])
    assert text.startswith(example)
    assert read_rules(text) == [LOOK]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"a\n{BEGIN}\n", "line 2: .* no <!-- probanda:end"),
        (f"a\r\nb\r\n{END}", "line 3: .* no <!-- probanda:begin"),
        (BLOCK + BLOCK, "line 4: a second probanda:begin .* line 1"),
        (BLOCK + END, "line 4: a second probanda:end"),
        (f"a\n```\n{BLOCK}", "line 2: .* never closed"),
        ("a\n```\ncode\n", "line 2: .* never closed"),
        (BLOCK.replace("v1", "v2"), "line 1: .* newer Probanda"),
    ],
)
def test_a_damaged_block_is_refused_with_its_line(text, message):
    with pytest.raises(BadInput, match=message):
        edit_rules(text, [LOOK])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  Two\r\n\tlines ", "Two lines"),
        (f"x {END}", "x &lt;!-- probanda:end -->"),
        ("<!\u200b--", "&lt;!--"),
        ("a\x1b[2J\u202eb\U000e0041", "a[2Jb"),
        ("e\u0301 先计划 `a < b` --> c", "é 先计划 `a < b` --> c"),
        ("~~~ x", "\\~~~ x"),
        ("x" * MAX_PROSE_CHARS, "x" * MAX_PROSE_CHARS),
    ],
)
def test_a_rule_becomes_one_visible_line(text, expected):
    assert clean_rule(text) == expected


@pytest.mark.parametrize("text", ["", " \n", "\0\u200d", "x" * (MAX_PROSE_CHARS + 1), "<!--" * 400])
def test_an_empty_or_overlong_rule_is_refused(text):
    with pytest.raises(BadInput, match=r"empty|limit"):
        clean_rule(text)


def test_a_rule_needs_an_id():
    with pytest.raises(BadInput, match="id"):
        edit_rules("", [Rule("", "Text.")])


@settings(max_examples=300)
@given(rules)
def test_no_text_can_close_or_forge_the_block(rule):
    text = edit_rules(BLOCK, [rule])
    assert read_rules(text) == [PLAN, *cleaned([rule])]
    assert len(split_lines(text)) == 4
    assert clean_rule(clean_rule(rule.text)) == clean_rule(rule.text)


@given(prose, prose, st.lists(rules, min_size=1, max_size=5), st.data())
def test_edits_act_on_a_set_and_leave_the_rest_alone(above, below, pool, data):
    text = above + f"{BEGIN}\n{HEADING}\n\n{END}\n" + below
    expected = set()
    some = st.lists(st.sampled_from(pool), max_size=3)
    for add, remove in data.draw(st.lists(st.tuples(some, some), max_size=5)):
        text = edit_rules(text, add, remove)
        expected = (expected - cleaned(remove)) | cleaned(add)
        assert set(read_rules(text)) == expected
        assert edit_rules(text, add, remove) == text
        assert text.startswith(above + BEGIN)
        assert text.endswith(f"{END}\n{below}")
        inside = text[len(above) : len(text) - len(below)]
        assert inside.count("<!-- probanda:rule") == len({rule.text for rule in expected})


@settings(max_examples=300)
@given(st.lists(pieces | st.sampled_from(["\n", "- ", "  ", "x", BLOCK]), max_size=10).map("".join))
def test_any_file_is_refused_or_gains_the_rule_and_loses_nothing(text):
    try:
        edited = edit_rules(text, [LOOK])
    except BadInput:
        assume(False)
    assert set(read_rules(edited)) == {*read_rules(text), LOOK}
    remaining = iter(edited)
    assert all(character in remaining for character in text)
