"""Managers of versions and environments, and secret injectors. Each is a runner."""

from provalume.text.shell.model import Role
from provalume.text.shell.spec import Tool
from provalume.text.shell.tools.templates import RUNNER

_VERSIONS = Tool(
    subcommands=True,
    probes="ls list versions which where current ls-remote",
    installers="install uninstall reshim rehash",
)
# All that stands before `--` describes the environment.
_UP_TO_DASHES = RUNNER._replace(marker="--")
_NIX_FLAGS = "--extra-experimental-features= --experimental-features= -L|--print-build-logs"

ROWS = {
    # Versions
    "asdf,nvm,fnm,volta,pyenv,rbenv,nodenv,goenv,jenv": _VERSIONS,
    "asdf exec,pyenv exec,rbenv exec,nodenv exec,goenv exec,jenv exec": RUNNER,
    "nvm use,fnm use,pyenv shell,pyenv activate,rbenv shell": Tool(Role.SETUP),
    "nvm exec": RUNNER._replace(picks="--lts", names=r"v?\d[\d.]*|lts/\S+|default|stable|system"),
    "fnm exec": RUNNER._replace(picks="--using="),
    "volta run": RUNNER._replace(picks="--node= --npm= --pnpm= --yarn=", selects="--env="),
    "rustup run": RUNNER._replace(skips=1, noise="--install"),
    "corepack": Tool(
        starts="runner", subcommands=True, installers="enable disable install prepare use up pack"
    ),
    "mise": Tool(
        subcommands=True,
        noise="-y|--yes -j|--jobs= --raw -o|--output=",
        picks="-E|--env=",
        chdir="-C|--cd=",
        aliases="x=exec r=run i=install u=use up=upgrade t=tasks",
        probes="ls list ls-remote tasks which where current env doctor outdated latest registry "
        "search tool bin-paths config settings activate",
        installers="install uninstall use unuse upgrade trust reshim prune plugins self-update",
        otherwise="run",
        telltale=r"ERROR task failed$|^mise ERROR ",
    ),
    "mise exec": _UP_TO_DASHES._replace(names=r"\S+@\S+", script="-c|--command="),
    "mise run": Tool(
        goals=True,
        flags="-f|--force --no-cache --timeout=",
        noise="-S --no-timings --continue-on-error",
        filters="--skip-deps",
        picks="--tool=",
        selects="-t= -c",  # after the task's name, these would be the task's own
        rehearses="-n|--dry-run",
    ),
    # Environments
    "direnv": Tool(subcommands=True, probes="status export hook", installers="allow permit grant"),
    "direnv exec": RUNNER._replace(skips=1),
    "nix": Tool(subcommands=True, noise=_NIX_FLAGS, probes="search eval log path-info"),
    "nix develop,nix shell": RUNNER._replace(names=".*", marker="-c --command"),
    # After `--command` the shell stays open, and ends with a status of its own.
    "nix-shell": RUNNER._replace(
        names=".*", picks="-p|--packages --pure -A= -I=", script="--run=", masks="--command="
    ),
    "devbox,flox": Tool(
        subcommands=True, probes="list info search show", installers="install add rm update"
    ),
    "devbox run": RUNNER._replace(
        picks="-c|--config= --env-file= --environment= --pure",
        selects="-e|--env=",
        own_words=True,
        takes_text=True,
    ),
    "flox activate": _UP_TO_DASHES._replace(
        picks="-d|--dir= -r|--remote= -m|--mode= -g= -s|--start-services",
        noise="-t|--trust",
        script="-c|--command=",
    ),
    # Secrets
    "dotenv": Tool(
        starts="runner",
        subcommands=True,
        picks="-e= -c= -f|--file= -o|--override",
        selects="-v=",
        reads="-p=",
        probes="list get",
        chores="set unset",
    ),
    "dotenv run": RUNNER,
    "env-cmd": RUNNER._replace(picks="-f|--file= -e|--environments= -r|--rc-file="),
    "dotenvx,doppler,op,infisical,aws-vault,sops,chamber": Tool(
        subcommands=True, probes="get read list ls whoami me projects configs export"
    ),
    "dotenvx run": _UP_TO_DASHES._replace(
        picks="-f|--env-file= -fk= --convention= -o|--overload", selects="-e|--env="
    ),
    "doppler secrets": Tool(Role.PROBE, subcommands=True),
    "doppler secrets set,doppler secrets delete,doppler secrets upload": Tool(Role.WORK),
    "doppler run": _UP_TO_DASHES._replace(
        picks="-p|--project= -c|--config=", noise="-t|--token=", script="--command="
    ),
    "op run": _UP_TO_DASHES._replace(picks="--env-file= --account=", noise="--no-masking"),
    "infisical run": _UP_TO_DASHES._replace(
        picks="-e|--env= --path= --projectId=", noise="--token=", script="-c|--command="
    ),
    "aws-vault exec": RUNNER._replace(
        skips=1, picks="--region=", noise="-d|--duration= -n|--no-session -t|--mfa-token= --prompt="
    ),
    "sops exec-env": RUNNER._replace(
        skips=1, picks="--pristine --user=", detaches="--background", takes_text=True
    ),
    "chamber exec": _UP_TO_DASHES._replace(names=".*"),
}
