import subprocess
import sys

WATCHED = """
import os, sys

def watch(event, arguments):
    program = os.path.basename(str(arguments[1][0])) if event == "subprocess.Popen" else "git"
    if event.startswith("socket.") or program not in ("git", "ssh-keygen", "false"):
        print("reached out:", event, arguments, flush=True)
        os._exit(99)

sys.addaudithook(watch)
from provalume.cli import main

for line in sys.argv[1:]:
    sys.argv = ["provalume", *line.split()]
    try:
        status = exec("import socket; socket.socket()") if line == "control" else main()
    except SystemExit as ended:
        status = ended.code
    assert (status or 0) == line.startswith("run"), line
"""
COMMANDS = (
    *("init", "run -- false", "preflight -c false", "fact Cents", "propose Euros", "recall cents"),
    *("scan", "verify", "status", "doctor", "enrol", "sync", "pin", "audit", "rebuild"),
    *("audit --remote origin", "export --out ../out --sign", "import ../out"),
    "erase --matching Cents --yes",
)


def watched(folder, *commands):
    arguments = [sys.executable, "-c", WATCHED, *commands]
    return subprocess.run(arguments, cwd=folder, capture_output=True, text=True)


def test_the_core_opens_no_socket_and_starts_only_git_and_ssh_keygen(team):
    folder = team.checkout("fresh").path
    done = watched(folder, *COMMANDS)

    assert done.returncode == 0, done.stdout + done.stderr
    assert watched(folder, "control").returncode == 99
