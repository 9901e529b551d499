import pytest

from probanda.models.roles.acts import NO_ACT, Act, Read
from probanda.models.shell import classify_command


def act(command):
    return classify_command(command, "/r")


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


@pytest.mark.parametrize(
    "command",
    lines("""
        ls -la
        which node || echo missing
        cd src && git -C .. --no-pager log --oneline | head -5
        git branch -a; git tag -l 'v*'; git stash list; git config user.name; git remote -v
        grep -r 'a > b; rm c' . 2>/dev/null >&2
        find . -name '*.py' -exec grep -l x {} \\;
        python3 -m pip list
        docker compose -f a.yml ps
        curl -s -o /dev/null http://localhost/health
        gh api repos/a/b | jq .name
        rm --help
        node --version
        tar -tzf a.tgz; tar tf a.tar
        [[ a > b && -f c ]]
        echo "$(cat a)"
        Get-Process | Where-Object { $_.CPU -gt 1 } > $null
    """),
)
def test_looking_is_probing(command):
    assert act(command) == Act("probing", probing=True)


@pytest.mark.parametrize(
    "command",
    lines("""
        npm test
        npm test 2>&1 | grep FAIL | tail -5
        pytest $(ls tests)
        uv run ruff format --check
        python - <<EOF
        curl -d x http://localhost
        git fetch
        perl -Mstrict a.pl
        $EDITOR a
    """),
)
def test_a_doubtful_command_is_neutral_and_may_change_anything(command):
    assert act(command) == Act("neutral", may_change_anything=True)


@pytest.mark.parametrize("command", ["", "cd src", "echo hi; sleep 1; true", "A=1", "export A=1"])
def test_some_commands_do_nothing(command):
    assert act(command) == NO_ACT


@pytest.mark.parametrize(
    ("command", "changes"),
    [
        ("ls && rm -rf build 'my notes'", ["/r/build", "/r/my notes"]),
        ("mkdir -m 700 -p out", ["/r/out"]),
        ("cp a b", ["/r/b"]),
        ("cp -t out a b", ["/r/out"]),
        ("mv a ../b", ["/r/a", "/b"]),
        ("rm -- -a", ["/r/-a"]),
        ("cat a > b", ["/r/b"]),
        ("cat >> a <<EOF\nrm b\nEOF", ["/r/a"]),
        ("{ echo a; echo b; } &> c", ["/r/c"]),
        ("echo x | sudo tee -a /etc/hosts", ["/etc/hosts"]),
        ("sed -i '' 's/a b/c/' a", ["/r/a"]),
        ("sed -i.bak -e s/a/b/ a b", ["/r/a", "/r/b"]),
        ("(cd sub && touch a); touch b", ["/r/sub/a", "/r/b"]),
        ("echo $(rm a)", ["/r/a"]),
        ("curl -sLo a http://localhost", ["/r/a"]),
        ("apply_patch <<'P'\n*** Begin Patch\n*** Update File: a b.py\n+x\n*** End Patch\nP", ["/r/a b.py"]),
        ("Set-Content -Value 'some text' -Path .\\a.txt", ["/r/a.txt"]),
        ("Add-Content a.txt text", ["/r/a.txt"]),
        ("Copy-Item -Destination b -Path a", ["/r/b"]),
        ("git add . && git push; git branch -D old; kill 12", []),
    ],
)
def test_a_change_names_its_files(command, changes):
    assert act(command) == Act("mutating", changes=tuple(changes))


@pytest.mark.parametrize(
    "command",
    lines("""
        git checkout main
        git commit -m wip
        pip install requests
        python -m pip install requests
        rm *.pyc
        rm "$FILE"
        cd $DIR && rm a
        env -C sub rm a
        find . -name x -delete
        find . -exec grep -q x {} \\; -exec rm {} +
        ls | xargs rm
        for f in a b; do rm $f; done
        npx prettier --write .
        ruff check --fix
        perl -pi -e 's/a/b/' a
        bash -c "rm $(which x)"
        Get-ChildItem | ForEach-Object { Remove-Item $_ }
    """),
)
def test_a_change_with_unknown_targets_may_change_anything(command):
    assert act(command) == Act("mutating", may_change_anything=True)


@pytest.mark.parametrize(
    ("command", "reads"),
    [
        ("cat -n a 'b c'", [Read("/r/a"), Read("/r/b c")]),
        ("cat < a", [Read("/r/a")]),
        ("cat 'app/[id].tsx' *.md", [Read("/r/app/[id].tsx")]),
        ("zsh -lc \"cd src && sed -n '5,20p' a\"", [Read("/r/src/a", 5, 20)]),
        ("sed -n '1,2p; 9,$p;4,+2p' a", [Read("/r/a", 1, 2), Read("/r/a", 9), Read("/r/a", 4, 6)]),
        ("sed -n '/def x/,/end/p' a", [Read("/r/a", exact=False)]),
        ("head a; head -3 b; head -n4 c", [Read("/r/a", 1, 10), Read("/r/b", 1, 3), Read("/r/c", 1, 4)]),
        ("head -c 9 a; head -n -2 b", [Read("/r/a", exact=False), Read("/r/b", exact=False)]),
        ("tail -n 5 a", [Read("/r/a", exact=False)]),
        ("tail -n +5 a | head -2", [Read("/r/a", 5, 6)]),
        ("nl -ba a | sed -n '10,20p'", [Read("/r/a", 10, 20)]),
        ("cat a; cat b | grep x", [Read("/r/a"), Read("/r/b", exact=False)]),
        ("cat a b | head", [Read("/r/a", exact=False), Read("/r/b", exact=False)]),
        ("Get-Content C:\\Repo\\a.txt -TotalCount 5", [Read("c:/repo/a.txt", 1, 5)]),
        ("gc -Path a -Tail 5", [Read("/r/a", exact=False)]),
    ],
)
def test_printing_a_file_is_a_probing_read(command, reads):
    assert act(command) == Act("read", probing=True, reads=tuple(reads))


def test_a_look_beside_a_doubtful_part_still_counts():
    assert act("git status && npm test") == Act("probing", probing=True, may_change_anything=True)
