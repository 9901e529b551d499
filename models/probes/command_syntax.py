"""What has to be known of a program to tell its flags from their values, and to know a flag's other names."""

from ..shell.programs import names

COMMON_VALUED = names("""
    --message --name --title --body --description --comment --config --file --output --format --env --filter
    --exclude --include --target --tag --branch --directory --cwd --prefix --profile --project --user --host
    --port --region --namespace --context --grep --author --reason --label
""")
"""Flags that take a value in nearly every program."""

_GIT = "-C -c --git-dir --work-tree"
VALUED = {
    command.strip(): names(flags)
    for commands, flags in {
        "git": _GIT,
        "git commit": "-m -F -C -c -t -S= -u= --date --fixup --squash --trailer --cleanup --template",
        "git push": "-o --push-option --repo --receive-pack",
        "git merge, git pull, git rebase, git cherry-pick, git revert": "-m -F -s -X --onto --strategy",
        "git tag, git stash, git notes": "-m -F",
        "git log, git show, git diff": "-n -S -G -L --since --until --max-count",
        "git checkout, git worktree": "-b -B",
        "git switch": "-c -C --create --force-create",
        "git clean, git grep": "-e",
        "gh": "-R -X -b -t -B -H -F -l -a -q --repo --method --base --head --json --jq --field",
        "grep, egrep, fgrep": "-e -f -A -B -C -m --regexp",
        "rg": "-e -f -g -t -T -A -B -C -m -r --regexp --glob --type",
        "sed": "-e -f --expression",
        "head, tail": "-n -c",
        "find": "-name -iname -path -regex -type -maxdepth -mindepth",
        "curl": "-X -o -d -F -T -H -u -w -A -m --request --data --header",
        "make, gmake": "-C -f",
        "just": "-f -d --justfile",
        "mise": "-C -E -j --cd",
        "npm": "-C -w --workspace --registry",
        "pnpm": "-C -F --dir",
        "yarn, bun": "",
        "python": "-m -c -W -X",
        "pytest": "-k -m -n -p -c -o -W",
        "pip": "-r -e -c -i --requirement --index-url",
        "uv, uvx": "-p --python --with --from --extra --group --package",
        "go": "-C -o -run -tags -count -timeout -bench -p",
        "cargo": "-p -j -F --package --features --manifest-path --bin",
        "docker, podman": "-H",
        "docker compose, docker-compose": "-f -p",
        "kubectl, helm": "-n -f -l -o --kubeconfig",
        "rm, cp, mv, ls, chmod, tar, ps": "",
    }.items()
    for command in commands.split(",")
}
"""By program, or program and subcommand. A flag with `=` takes a value only when that is attached."""

SYNONYMS = {
    command.strip(): [tuple(group.split()) for group in groups.split(",")]
    for commands, groups in {
        "git commit": "-n --no-verify, -a --all, -m --message, -s --signoff, -S --gpg-sign",
        "git push": "-f --force, -d --delete, -u --set-upstream, -n --dry-run",
        "git add": "-A --all, -f --force, -u --update, -p --patch, -i --interactive",
        "git rebase": "-i --interactive",
        "git clean": "-f --force, -n --dry-run",
        "git checkout, git switch, git rm, git tag, git worktree": "-f --force",
        "git branch": "-d --delete, -f --force",
        "git stash": "-u --include-untracked",
        "rm, cp": "-r -R --recursive, -f --force",
        "chmod, chown": "-R --recursive",
        "sed": "-i --in-place",
        "npm, pnpm, bun": "-g --global, -f --force",
        "pip": "-U --upgrade, -e --editable, -r --requirement",
        "curl": "-k --insecure, -X --request",
        "kubectl, helm": "-n --namespace",
    }.items()
    for command in commands.split(",")
}

ONE_DASH_WORDS = names("go gofmt find terraform tofu java javac gcc clang swift xcodebuild openssl ffmpeg")
"""Their `-race` is one flag, and not four."""
PASS_FLAGS_ON = names("npm pnpm yarn bun npx cargo mise uv just task")
"""What follows their `--` is for the script that they run, so flags there are still flags."""
OPTIONAL_RUN = names("pnpm yarn mise")
"""`pnpm run lint` is `pnpm lint`. Not so for bun, whose `test` and `build` are its own."""
MANY_TARGETS = names("make gmake gradle gradlew mvn mvnw rake")
"""`make lint test` runs `make test`."""
