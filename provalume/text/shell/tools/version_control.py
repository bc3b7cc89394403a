"""Git and its hosts' clients."""

from provalume.text.shell.model import Role
from provalume.text.shell.spec import Tool

ROWS = {
    "git": Tool(
        subcommands=True,
        flags="-c=",
        noise="--no-pager",
        chdir="-C=",
        probes="status rev-parse rev-list ls-files ls-tree ls-remote describe merge-base shortlog "
        "for-each-ref show-ref check-ignore name-rev count-objects",
        editors="checkout switch restore apply am reset clean mv rm revert cherry-pick",
        chores="add commit fetch pull push tag remote gc clone init branch config prune worktree "
        "merge rebase",
        telltale=r"^fatal: |^error: (pathspec|failed to push|Your local|patch failed|No such rem)"
        r"|^CONFLICT |^No stash entries",
    ),
    "git log,git show,git blame,git cat-file,git reflog": Tool(Role.PROBE, quotes=True),
    "git diff,git grep": Tool(Role.PROBE, quotes=True, silent=True),
    "git stash": Tool(Role.EDIT, subcommands=True, flags="-m=", probes="list show"),
    "git commit": Tool(
        flags="-a|--all",
        selects="-m|--message= -F= -n|--no-verify",
        telltale=r"^fatal: |^nothing (added )?to commit|^no changes added",
    ),
    "git push": Tool(
        flags="-u|--set-upstream -f|--force --force-with-lease",
        selects="-d",
        rehearses="-n|--dry-run",
    ),
    "git pull": Tool(flags="-r|--rebase --ff-only"),
    "git branch,git tag": Tool(reads="-l|--list -a -r -v --show-current --contains", silent=True),
    "git remote,git worktree": Tool(subcommands=True, reads="-v", probes="list show get-url"),
    "git config": Tool(reads="--get -l|--list", silent=True),
    "gh": Tool(subcommands=True, quotes=True),
    "gh pr,gh issue,gh run,gh repo": Tool(subcommands=True, probes="view list diff checks status"),
}
