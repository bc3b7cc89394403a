"""More spellings of the flags and subcommands that rules are usually about.

The table of tools shapes stored keys, so it lists only what identity needs. These rows are read
only to match a rule, and take precedence there. The notation is `Tool`'s. `-D>-d,-f` says that one
flag stands for several.
"""

# Assumed of a tool whose rows have neither spelling.
CONVENTIONS = "-f|--force -r|--recursive -y|--yes"

_COPY = "-f|--force -r|-R|--recursive -t|--target-directory="
_MODES = "-R|--recursive -f|--silent|--quiet"
_ROWS = {
    "git": "--git-dir= --work-tree= --namespace= --config-env= -P|--no-pager -p|--paginate --bare",
    "git push": "-f|--force --force-with-lease --force-if-includes --follow-tags -d|--delete "
    "--mirror>--mirror,-f -o|--push-option= --repo= --no-verify --tags --all|--branches --prune",
    "git reset": "--hard --soft --mixed --merge --keep",
    "git clean": "-f|--force -d -x -X -e|--exclude= --dry-run|-n",
    "git commit": "-n|--no-verify --amend -m|--message= -F|--file= -C|--reuse-message= "
    "-c|--reedit-message= --author= --date= -t|--template= -s|--signoff --no-edit --allow-empty",
    "git add": "-A|--all -f|--force -u|--update --dry-run|-n",
    "git branch": "-d|--delete -f|--force -D>-d,-f -m|--move -M>-m,-f -r|--remotes --format=",
    "git tag": "-d|--delete -f|--force -m|--message= -F|--file=",
    "git checkout": "-f|--force -b= -B=",
    "git switch": "-f|--force|--discard-changes -c|--create= -C|--force-create=",
    "git restore": "-S|--staged -W|--worktree -s|--source=",
    "git rebase": "-i|--interactive -x|--exec= --onto=",
    "git merge": "-m|--message= -X|--strategy-option= -s|--strategy= --no-verify",
    "git rm": "-f|--force -r --cached --dry-run|-n",
    "git stash": "-m|--message= -u|--include-untracked -a|--all",
    "rm": "-f|--force -r|-R|--recursive -d|--dir --no-preserve-root",
    "cp,mv": _COPY,
    "chmod,chown,chgrp": _MODES,
    "truncate": "-s|--size=",
    "kubectl,helm": "--kubeconfig= --kube-context= --cluster= -A|--all-namespaces",
    "docker rm,docker rmi,podman rm,podman rmi": "-f|--force -v|--volumes",
    "docker system,podman system": "-f|--force -a|--all",
    "docker volume,docker image,docker container,docker network": "-f|--force -a|--all",
    "docker compose,podman compose": "-p|--project-name=",
    "npm,pnpm,yarn": "-g|--global -f|--force",
}
SPELLINGS = {name: row for names, row in _ROWS.items() for name in names.split(",")}

SAME_ACTIONS = {
    "docker container rm": "docker rm",
    "docker container kill": "docker kill",
    "docker container stop": "docker stop",
    "docker container run": "docker run",
    "docker container exec": "docker exec",
    "docker image rm": "docker rmi",
    "docker image push": "docker push",
    "docker volume remove": "docker volume rm",
    "git stage": "git add",
    "helm delete": "helm uninstall",
}
# These take the start of a long flag for the whole.
ABBREVIATING = frozenset({"git", "rm", "cp", "mv", "chmod", "chown", "chgrp", "truncate"})
# Their operands are files, and so mean something else in another directory.
FILE_TOOLS = frozenset(
    {"rm", "rmdir", "mv", "cp", "ln", "touch", "truncate", "shred", "unlink", "tee", "cat", "find"}
    | {"chmod", "chown", "chgrp"}
)
