"""Lines that come from how a program was started, and differ though its failure is the same."""

from provalume.text.output.prefixes import TaskLine, by_task, split_prefixes
from provalume.text.patterns import Hinted, verbose

# What a CI runner, a task runner or an output trimmer says before and after the command it runs.
_WRAPPERS = (
    # CI: GitHub, Azure, GitLab and Jenkins
    Hinted(
        "exit|cleaning up|post job|step_script|[pipeline]|finished: |build step",
        r"""
      Process\ completed\ with\ exit\ code\ \d+\.$
    | (?:Bash|PowerShell|Cmd\.exe)\ exited\ with\ code
    | ERROR:\ Job\ failed:\ (?:exit\ (?:code|status)|command\ terminated\ with\ exit\ code)\ \d+$
    | Cleaning\ up\ (?:project\ directory|orphan\ processes) | Post\ job\ cleanup
    | Executing\ "step_script" | \[Pipeline\]\  | ERROR:\ script\ returned\ exit\ code
    | Finished:\ (?:FAILURE|UNSTABLE)$ | Build\ step\ '.*'\ marked\ build\ as\ failure
    """,
    ),
    # rtk, and secret injectors
    Hinted(
        "[full output|[see remaining|[rtk|(exit code:|inject|direnv: ",
        r"""
      \[(?:full\ output|see\ remaining):\ .*\]$ | \[rtk[\]:] | \S+\ Command\ failed\ \(exit\ code:
    | \[dotenvx?@[\d.]+\]\ inject | \W\ injec(?:ted|ting)\ env\ \(
    | direnv:\ (?:loading|export|using)
    """,
    ),
    # The echo of a script
    Hinted(
        "$ |> |yarn run|task: [",
        r"""
      \$\ \S | >\ @?[^\s@]++@\S*+\ \S++(?:\ /.*)?$ | yarn\ run\ v\d
    | task:\ \[[^\]]+\]\  | [\w@./-]+\ [\w:.-]+\ ?\$\ \S
    """,
    ),
    # npm, pnpm, yarn and bun
    Hinted(
        "npm |scope: |elifecycle|exit status|exit code|yarnpkg|exited with|err_pnpm",
        r"""
      npm\ (?:error|ERR!)\ (?: Lifecycle\ script | code\ \d+$ | command\ (?:failed$|sh\ -c)
                            | (?:path|workspace|location)\ \S+$ | A\ complete\ log )
    | npm\ notice | Scope:\ (?:all\ )?\d+\  | \[?ELIFECYCLE\]?\ +(?:Command|Test)\ failed
    | (?:Error:\ )?\[?ERR_PNPM_RECURSIVE_(?:RUN|EXEC)_FIRST_FAIL(?!.*not\ found)
    | ×\ "pnpm\ recursive
    | Exit\ status\ \d+$ | error\ Command\ failed\ with\ exit\ code | info\ Visit\ https://yarnpkg
    | error:\ script\ "[^"]+"\ exited\ with | [Ee]xited\ with\ code\ \d+$
    | npm\ ERR!\ (?: code\ ELIFECYCLE | errno\ \d+$ | \S+\ \S+:\ `.*`$ | Exit\ status
                  | Failed\ at\ the | This\ is\ probably\ not )
    """,
    ),
    # turbo
    Hinted(
        "• |cache|turbo|command finished|exited (|tasks: |time: |failed: ",
        r"""
      •\ (?:turbo\ \d|Packages\ in\ scope|Running\ .*\ packages?$|Remote\ caching)
    | cache\ (?:hit|miss|bypass),\  | WARNING\ +No\ locally\ installed\ `turbo`
    | (?:ERROR:?\ +)?(?:[^\s\#]++\#\S++\ +)?command\ (?:finished\ with\ error|\(.*exited\ \(\d+\)$)
    | Tasks:\ +\d+\ successful | Cached:\ +\d+\ cached | Time:\ {4}\d | Failed:\ +\S+\#
    | ERROR\ +run\ failed:\ command
    """,
    ),
    # mise, just and Task
    Hinted(
        "task failed|finished in|recipe|failed to run task|mise error",
        r"""
      (?:mise\ )?ERROR\ task\ failed$ | Finished\ in\ [\d.]+[mµ]?s$
    | error:\ [Rr]ecipe\ `[^`]+`\ failed\ (?:on\ line\ \d+\ )?with\ exit\ code
    | task:\ Failed\ to\ run\ task\ .*exit\ status\ \d+$
    | mise\ ERROR\ (?:Run\ with\ --verbose|Version:)
    """,
    ),
    # tox and conda
    Hinted(
        "commands[|: exit |fail code|evaluation failed|conda.cli",
        r"""
      [\w.-]+:\ (?:commands\[\d+\]>\ |exit\ \d+\ \(|FAIL\ code\ \d) | evaluation\ failed\ :\(
    | ERROR\ conda\.cli\.main_run:.*See\ above\ for\ error
    """,
    ),
    # Compose, concurrently and kubectl
    Hinted(
        "compose |attaching to|exited with code|container|network |volume |exit code",
        r"""
      Error:\ executing\ \S*compose\ .*exit\ status\ \d+$
    | Attaching\ to\ [\w.,\ -]+$ | [\w.-]+[-_]\d+\ exited\ with\ code\ \d | Aborting\ on\ container
    | (?:\W\ )?(?:Container|Network|Volume)\ \S+\ +
      (?:Creat|Start|Runn|Stopp|Remov|Wait|Health)\w+(?:\ +[\d.]+s)?$
    | command\ terminated\ with\ exit\ code\ \d+$ | Defaulted\ container\ "
    """,
    ),
    # BuildKit
    Hinted(
        "#|did not complete|> [|dockerfile:|>>> |view build",
        r"""
      \#\d+\ (?:\[[^\]]+\]\ |DONE\ \d|CACHED$|building\ with|transferring\ )
    | (?:ERROR:\ )?(?:[\w\ ]+:\ ){0,3}process\ ".*"\ did\ not\ complete\ successfully:\ exit\ code
    | >\ \[[^\]]+\]\ .*:$ | Dockerfile:\d+$ | \d+\ \|\ >>>\  | View\ build\ details:
    """,
    ),
)

# What a program adds when it is asked to be verbose.
VERBOSE = verbose(r"""
    (?: \[?[\d/:.,TZ+\ -]{8,35}\]?\ (?:[\[(]?[\w.:-]{1,40}[\])]?\ (?:-\ )?){0,2} )?
    (?: \[?(?:DEBUG|TRACE|VERBOSE|DBG)\b | \[(?:debug|trace|verbose)\] | (?:debug\d?|trace):\  )
    | (?:time=\S+\ )?level=(?i:debug|trace)\b | \{.{0,100}"level":\ ?"(?i:debug|trace)"
    | npm\ (?:verb(?:ose)?|sill|silly|timing|http|info)\  | \+\++\ [a-z]
    # Records of progress, also as Kubernetes's tools and Node's `debug` write them
    | \[?\d[\d/:.,TZ+\ -]{7,35}\]?\ (?:[\[(]?[\w.:-]{1,40}[\])]?\ (?:-\ )?){0,2}\[?INFO\b
    | I\d{4}\ \d\d:\d\d:\d\d\. | \d{4}-[\d-]{5}T[\d:.]{12}Z\ [a-z][\w-]*+(?::[a-z][\w-]*+)++[ ]
    # curl
    | \*\ +(?:Trying\ | [Cc]onnect(?:ed)?\ to\ | Failed\ to\ connect | Closing\ connection | TLSv1
            | Could\ not\ resolve | Host\ \S+\ was\ resolved | The\ requested\ URL | Connection\ \#)
""")

# Of a wrapper's lines, those in which a task runner says that one of its tasks failed.
TASK_VERDICT = verbose(r"""
      task\ failed | Failed\ to\ run\ task | [Rr]ecipe\ ` | error\ Command\ failed | script\ "
    | ELIFECYCLE | Lifecycle | run\ failed | FAIL\ code | did\ not\ complete
""")

# What a runner says, under a task's label, when that task has failed.
_TASK_FAILED = verbose(r"""
    \ ?ERROR:?\ +(?:task\ failed$|command\ (?:finished|\()|process\ ") | Failed$
    | command\ \(.*exited\ \(\d+\)$ | Exited\ with\ code\ [1-9]
    | \S.*\ exited\ with\ code\ [1-9]\d*$
""")
_SCRIPT_NAME = verbose(r">\ @?[^\s@]++@\S*+\ \S")
_TRACED = verbose(r"\+\ [a-z./\[][\w./=-]*(?:\ |$)")
_DIFFERENCE = verbose(r"\s*(?:-\ | @@\ | \+\ (?:actual|expected)\ -)")


def is_wrappers_line(line: str) -> bool:
    """Tell whether a stripped line is the word of whatever started the program."""
    return any(it.match(line) for it in _WRAPPERS)


def failing_lines(output: str) -> list[str]:
    """Return an output's lines without prefixes, echoed commands or the tasks that did not fail."""
    lines = by_task(_of_failed_tasks(split_prefixes(output)))
    # `set -x` marks a command as a diff marks a new line.
    traced = not any(map(_DIFFERENCE.match, lines))
    kept = [
        line
        for above, line in zip(["", *lines], lines, strict=False)
        if not (traced and _TRACED.match(line))
        and not (line.startswith("> ") and _SCRIPT_NAME.match(above))
    ]
    return kept if any(map(str.strip, kept)) else output.split("\n")


def _of_failed_tasks(lines: list[TaskLine]) -> list[TaskLine]:
    """Drop the tasks that ran beside a failed one: passing tests print errors too."""
    failed = {line.task for line in lines if line.task and _TASK_FAILED.match(line.text)}
    runners = {task[:-1] for task in failed}
    return [it for it in lines if not it.task or it.task in failed or it.task[:-1] not in runners]
