"""System packages, containers, clusters and databases."""

from provalume.text.shell.model import Role
from provalume.text.shell.spec import Tool
from provalume.text.shell.tools.templates import SYSTEM

_CONTAINERS = Tool(
    subcommands=True,
    flags="-e|--env= -v|--volume= -p|--publish= -u|--user= -w|--workdir= --rm --name= "
    "--network= --platform= --build-arg= --entrypoint= --build --pull --mount= --env-file=",
    noise="--progress= -i -t -T",
    selects="-f|--file= --target= --profile=",
    detaches="-d|--detach",
    chores="login logout pull push tag stop kill rm rmi",
    probes="ps images logs inspect info ls top stats config",
    telltale=r"^(Error response from daemon|Cannot connect to the Docker|ERROR: failed to)",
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
    "docker run,docker exec,docker compose run,docker compose exec,podman run,podman exec": Tool(
        starts="remote", quotes=True
    ),
    "docker compose down": Tool(flags="-v|--volumes"),
    "kubectl,helm": Tool(
        subcommands=True,
        noise="-o|--output=",
        selects="-n|--namespace= -f|--filename= -k= -l|--selector= -c= --context=",
        probes="get describe logs top explain list status",
        quotes=True,
        telltale=r"^Error from server",
    ),
    "kubectl exec": Tool(flags="-i|--stdin -t|--tty"),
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
