"""System packages, containers, clusters and databases."""

from provalume.text.shell.model import Role
from provalume.text.shell.spec import Tool
from provalume.text.shell.tools.templates import SYSTEM

_CONTAINERS = Tool(
    subcommands=True,
    flags="-e|--env= -v|--volume= -p|--publish= -u|--user= -w|--workdir= --rm --name= "
    "--network= --platform= --build-arg= --entrypoint= --build --pull --mount= --env-file= "
    "-H|--host= --context= --project-name= --project-directory=",
    noise="--progress= -i -t -T",
    selects="-f|--file= --target= --profile=",
    detaches="-d|--detach",
    chores="login logout pull push tag stop kill rm rmi",
    probes="ps images logs inspect info ls top stats config",
    telltale=r"^(Error response from daemon|Cannot connect to the Docker|ERROR: failed to)",
)
_EXEC = Tool(starts="container", skips=1, flags="--index=", noise="--interactive --tty --no-tty")
# An image's entry point may give any meaning to the words after its name.
_RUN = _EXEC._replace(
    flags="--add-host= --cap-add= --cpus= --device= --gpus= --hostname= --ipc= -l|--label= --link= "
    "-m|--memory= --net= --pull= --security-opt= --shm-size= --tmpfs= --ulimit= --userns= "
    "--volumes-from=",
    own_words=True,
    fresh=True,
)
_TERRAFORM = Tool(
    subcommands=True,
    clusters=False,
    flags="-var= -var-file= -out= -backend-config= -auto-approve -upgrade",
    noise="-no-color -compact-warnings -json",
    selects="-target= -destroy",
    chdir="-chdir=",
    probes="show output",
    telltale=r"^(│ )Error: ",
)

ROWS = {
    "apt-get,apt-cache,apk,dnf,yum,brew,gem,rustup": SYSTEM,
    "docker,podman": _CONTAINERS,
    "docker compose,docker buildx,docker image,docker container,docker volume,docker network,"
    "podman compose": Tool(subcommands=True, probes=_CONTAINERS.probes, quotes=True),
    "docker build,docker buildx build,podman build": Tool(flags="-t|--tag=", noise="-q"),
    "docker run,docker container run,docker compose run,podman run,podman compose run": _RUN,
    "docker exec,docker container exec,docker compose exec,podman exec,podman compose exec": _EXEC,
    "devcontainer": Tool(subcommands=True, probes="read-configuration"),
    "devcontainer exec": Tool(
        starts="container", flags="--workspace-folder= --config= --container-id= --remote-env="
    ),
    "docker compose down": Tool(flags="-v|--volumes"),
    "kubectl,helm": Tool(
        subcommands=True,
        noise="-o|--output=",
        selects="-n|--namespace= -f|--filename= -k= -l|--selector= -c= --context=",
        probes="get describe logs top explain list status pods services",
        quotes=True,
        telltale=r"^Error from server",
    ),
    "kubectl exec": _EXEC._replace(
        flags="-c|--container=", noise="-i|--stdin -t|--tty", marker="--", elsewhere=True
    ),
    "systemctl": Tool(
        subcommands=True,
        detaches="--no-block",
        probes="status show cat is-active is-enabled is-failed list-units list-unit-files",
        quotes=True,
    ),
    "aws logs": Tool(
        Role.WORK,
        subcommands=True,
        probes="tail get-log-events filter-log-events describe-log-groups describe-log-streams",
    ),
    "terraform,tofu": _TERRAFORM,
    "psql,mysql": Tool(
        flags="-h= -p= -U= -u= -v=",
        selects="-c= -e= -f= -d=",
        inspects=r"(?i)\\[dl]\w*\+?( \S+)?|(show|describe) [^;]*;?",
    ),
    "sqlite3": Tool(
        clusters=False, inspects=r"\.(tables|schema|fullschema|indexes|databases|dbinfo|dump)\b.*"
    ),
}
