import pytest

from probanda.models.shell import Part, Redirect, exit_is_failure, parse


def test_a_part_has_its_program_arguments_redirects_and_operator():
    assert parse("""A=1 pytest -k "a b" 'c'\\ d 2>&1 >out | tail -5 &""") == (
        Part("pytest", ("-k", "a b", "c d"), (Redirect("2>&", "1"), Redirect(">", "out")), "|"),
        Part("tail", ("-5",), (), "&"),
    )


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("", ""),
        ("# a comment; rm x", ""),
        ("a\r\n\r\nb &&\n c \\\n d", "a ; b && c"),
        ("sudo -u app env A=1 timeout -k 1 5 nice -n 3 make", "make"),
        ("env | command -v x", "env | command"),
        ("/bin/zsh -lc 'a && bash -o pipefail -c \"b | c\"' || d", "a && b | c || d"),
        ("bash run.sh -c x", "bash"),
        ("(a; b) && { c; }", "a ; b && c"),
        ("a $(b `c`) <(d)", "c ; b ; d ; a"),
        ('a "$(b "x)y")" \'$(c)\' $((1 << 2))', "b ; a"),
        ("a <<'EOF' | b\nrm x; (\nEOF\nc", "a | b ; c"),
        ("a <<-X <<Y\n\trm\n\tX\nrm\nY\nb", "a ; b"),
        ("a -m \"$(b <<'EOF'\nit's (odd\nEOF\n)\" && c", "b ; a && c"),
        ("if a; then b; fi", "a ; b ; fi"),
        ("a 'never closed; b", "a"),
        ("pwsh -NoProfile -Command 'Get-Item a | % { Remove-Item $_}'", "Get-Item | Remove-Item ; %"),
        ('$x = Get-Content a; Write-Host "a`"; b" @\'\nrm x\n\'@', "Get-Content ; Write-Host"),
        ('cd "C:\\my dir\\"; cd D:\\ ; b', "cd ; cd ; b"),
    ],
)
def test_parse_finds_the_programs_that_run(command, expected):
    assert " ".join(f"{part.program} {part.operator}" for part in parse(command)).strip() == expected


def test_a_name_is_the_same_on_every_system():
    assert [part.name for part in parse(r"C:\Py\Python.exe x; .venv/bin/python3.12 y")] == [
        "python",
        "python",
    ]


@pytest.mark.parametrize(
    "command",
    [
        "grep x a",
        "cd src && LC_ALL=C rg x",
        "make | grep error",
        "bash -lc 'diff a b'",
        "[ -f a ] && echo yes",
        "[[ -f a && -f b ]]",
        "git -C sub diff --quiet",
        "git config --get a.b",
        "find . -name x 2>/dev/null",
        "found=$(grep x a)",
        "! make",
    ],
)
def test_exit_1_can_be_an_answer(command):
    assert [exit_is_failure(command, code) for code in (0, 1, 2)] == [False, False, True]


@pytest.mark.parametrize(
    "command",
    [
        "",
        "npm test",
        "grep x a && make",
        "grep x a; make",
        "grep x a | sort",
        "make $(grep x a)",
        "git push",
        "echo grep",
    ],
)
def test_exit_1_is_otherwise_a_failure(command):
    assert [exit_is_failure(command, code) for code in (0, 1, -9)] == [False, True, True]
