"""The built-in roles of shell programs. `git: add commit` stands for `git add` and `git commit`."""

import re

from ..light_typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..roles.names import Role

_LABELLED = re.compile(r"[^:]*\w: ")


def names(table: str) -> frozenset[str]:
    found: set[str] = set()
    for line in table.splitlines():
        programs, colon, subcommands = (
            line.rpartition(": ") if ": " in line and _LABELLED.match(line) else ("", "", line)
        )
        for prefix in programs.split(",") if colon else [""]:
            found.update(f"{prefix} {subcommand}".strip() for subcommand in subcommands.split())
    return frozenset(found)


# They neither look at the world nor change it, unless a redirect does.
INERT = names("""
    echo printf print true false : sleep wait exit return break continue shift read set unset export local
    declare readonly shopt trap alias umask ulimit clear yes
    seq basename dirname expr tr for done fi case esac
    disown function write-output write-host write-error
    start-sleep out-null out-string out-host join-path split-path
    foreach foreach-object % where-object ? select-object select sort-object measure-object group-object
    format-table format-list ft fl convertto-json convertfrom-json try catch finally elseif
""")
CHANGE_FOLDER = names("cd chdir pushd popd set-location sl push-location pop-location")
PRINTERS = names("cat bat batcat nl less more head tail tac sed get-content gc")
# They look at the world, except when they only work on what a pipe gives them.
FILTERS = names("""
    grep egrep fgrep rg ag ack awk gawk jq yq wc
    sort uniq cut paste column fold rev comm xxd od hexdump strings
    base64 md5 md5sum shasum sha1sum sha256sum cksum select-string sls findstr
""")
# They run the program that follows.
RUNNERS = names("""
    npx bunx uvx
    uv, poetry, pipenv, pdm, hatch, pipx: run
    npm, pnpm, yarn, bundle: exec
""")
# They change things, though no file that an agent would have read.
LEAVE_FILES = names("""
    kill pkill killall taskkill stop-process chmod chown chgrp
    git: add push tag branch remote
""")

_PROBING = names("""
    ls ll dir tree find fd locate stat file du
    df pwd realpath readlink which whereis where type command hash man
    whoami id groups hostname uname arch date uptime env printenv locale nproc free vmstat lscpu lsblk sw_vers
    ps pgrep pidof top jobs lsof netstat ss ifconfig ipconfig ping dig nslookup host tasklist systeminfo
    diff cmp test [ [[ zcat zgrep cloc tokei nvidia-smi journalctl dmesg curl
    gci gi gcm gps test-path test-connection test-netconnection resolve-path compare-object
    invoke-webrequest invoke-restmethod iwr irm
    git: status diff log show blame grep shortlog
    git: describe reflog rev-parse rev-list ls-files ls-tree ls-remote
    git: cat-file check-ignore merge-base show-ref for-each-ref
    git: name-rev diff-tree range-diff cherry version help
    git stash, git worktree, git notes: list show
    git remote: show get-url
    git submodule: status
    git config: get list
    gh: status search api
    gh pr, gh issue, gh repo, gh run, gh release, gh workflow, gh label, gh auth: view list status
    gh pr, gh issue, gh repo, gh run, gh release, gh workflow, gh label, gh auth: diff checks watch
    npm, pnpm, yarn, bun: ls list view info show outdated why explain search root whoami
    pip, uv pip: list show freeze check index
    uv, poetry, cargo: tree show metadata search version
    go: doc list env version
    go mod: graph why
    brew, apt, apt-cache, dnf, yum, conda, gem, winget, choco, mise: list ls info show search policy
    docker, podman, docker compose, docker-compose: ps images logs inspect info version stats top
    docker image, docker container, docker volume, docker network: ls inspect
    kubectl: get describe logs top explain version diff
    helm: list status get history
    terraform, tofu: show output plan
    systemctl, launchctl: status list list-units is-active is-enabled show
    aws s3: ls
""")
_MUTATING = names("""
    rm rmdir unlink shred mkdir mktemp touch cp mv ln install rsync scp dd truncate tee patch apply_patch
    chmod chown chgrp tar zip unzip gzip gunzip wget kill pkill killall taskkill black isort rustfmt
    del erase rd md ri ni copy move ren set-content add-content clear-content out-file tee-object export-csv
    expand-archive compress-archive stop-process stop-service start-service restart-service install-module
    git: add commit push pull merge rebase reset revert restore checkout switch cherry-pick stash clean rm mv
    git: apply am init clone tag branch remote config worktree submodule update-ref gc
    gh pr, gh issue, gh repo, gh release, gh label: create edit close reopen merge comment review delete
    gh pr, gh repo: checkout ready clone fork
    gh secret, gh variable: set delete
    npm, pnpm, yarn, bun: install i ci add remove rm uninstall update upgrade link publish init
    pip, uv pip, uv tool, pipx, gem, bundle, composer, conda, brew, winget, choco: install uninstall
    pip, uv pip, uv tool, pipx, gem, bundle, composer, conda, brew, winget, choco: update upgrade
    apt, apt-get, dnf, yum, apk, conda: install add remove purge update upgrade
    uv, poetry: add remove sync lock init venv install update publish
    cargo: add remove install uninstall update new init fmt fix clean publish
    go: get install fmt generate
    go mod: init tidy edit vendor download
    ruff: format
    docker, podman, docker compose, docker-compose: rm rmi stop start restart kill pull push up down
    kubectl: apply create delete patch edit scale replace label annotate
    helm: install upgrade uninstall rollback
    terraform, tofu: apply destroy init import
    systemctl, launchctl: start stop restart reload enable disable load unload
    aws s3: cp mv rm sync
""")
PROGRAM_ROLES: dict[str, "Role"] = {
    **dict.fromkeys(_PROBING | FILTERS, "probing"),
    **dict.fromkeys(_MUTATING, "mutating"),
}
CMDLET_VERBS: dict[str, "Role"] = {
    "get": "probing",
    **dict.fromkeys(("set", "remove", "copy", "move", "rename", "install", "uninstall"), "mutating"),
}

# Exit 1 is their way of saying "no".
ANSWER_WITH_EXIT_1 = names("""
    grep egrep fgrep zgrep rg ag ack findstr diff cmp test
    [ [[ find which where type command hash pgrep pidof lsof
    git: grep diff diff-index diff-files check-ignore merge-base
""")
