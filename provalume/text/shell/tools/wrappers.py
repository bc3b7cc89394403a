"""Programs that start another command, and are seen through."""

from provalume.text.shell.model import Role
from provalume.text.shell.spec import Tool

ROWS = {
    "timeout,gtimeout": Tool(starts="wrapper", skips=1, noise="-s|--signal= -k|--kill-after="),
    "time,nohup,exec,builtin,unbuffer,chronic,caffeinate": Tool(starts="wrapper", noise="-f= -o="),
    "nice,ionice,stdbuf": Tool(starts="wrapper", noise="-n= -c= -o= -e= -i="),
    "setsid": Tool(starts="wrapper", forks=True),
    "screen,systemd-run,daemonize,at,batch": Tool(forks=True),
    "command": Tool(Role.PROBE, starts="wrapper", reads="-v -V", silent=True),
    "env,cross-env": Tool(
        Role.PROBE, starts="wrapper", flags="-i -u|--unset=", chdir="-C|--chdir="
    ),
    "sudo,doas": Tool(
        starts="runner", flags="-u|--user= -g=", noise="-n -E -H", detaches="-b|--background"
    ),
    "xvfb-run": Tool(starts="runner", noise="-a -s="),
    # Output trimmers
    "rtk": Tool(
        starts="wrapper",
        subcommands=True,
        noise="-u|--ultra-compact --skip-env",
        probes="read smart json deps env log gain discover session learn config rewrite verify",
        installers="init",
        finds_programs="tsc vitest jest prettier playwright next prisma",
        quotes=True,
    ),
    "rtk proxy,rtk run": Tool(starts="wrapper", script="-c|--command=", takes_text=True),
    # Some releases exit 0 from these, whatever the command did.
    "rtk err,rtk test,rtk summary": Tool(starts="wrapper", takes_text=True, loses_status=True),
    "rtk lint,rtk format": Tool(Role.WORK),
    "provalume": Tool(
        subcommands=True,
        probes="preflight recall explain memories events status doctor audit replay duplicates",
        quotes=True,
    ),
    "provalume run": Tool(starts="wrapper"),
}
