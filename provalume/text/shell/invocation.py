"""Make one command's words into a launch fit for storing, or into the shell that they start."""

from provalume.text.shell.launch import Launch
from provalume.text.shell.model import UnreadableError
from provalume.text.shell.state import Enclosure, Shell
from provalume.text.shell.streams import Streams
from provalume.text.shell.words import LONGEST_TEXT, Word, digest, localise, plain, shorten

LONGEST_COMMAND = 4 * LONGEST_TEXT

_CHDIR = ("-C", "--directory", "--prefix", "--cwd")


def local_launch(words: list[Word], shell: Shell) -> Launch:
    """Unwrap a command. Its paths under the root become relative, unless a container gets them."""
    local = _localised(words, shell)
    launch = shell.launch(local)
    return shell.launch(words) if launch.container and local != words else launch


def bounded_launch(launch: Launch, shell: Shell) -> Launch:
    """Cut a command's words to a size fit for storing."""
    short = _bounded(launch)
    return launch if short is None else shell.launch(short, whole=launch.whole)


def variables_of(assignments: list[Word], shell: Shell) -> list[Word]:
    """Return the variables that a command gets from its line: the exported, then its own."""
    words = (*shell.exports(), *assignments)
    return [shorten(localise(word, shell.directory, shell.root)) for word in words]


def inner_shell(launch: Launch, assignments: list[Word], shell: Shell, streams: Streams) -> Shell:
    """Return the shell in which a launch's `shell_text` runs."""
    if launch.opening:
        inner = _enclosed(launch, [*assignments, *launch.hoisted], shell, streams)
        inner.set_options(launch.shell_options)
        return inner
    if launch.action == "eval":
        # It runs in this very shell, though assignments before it last only as long as it does.
        inner = shell.fork() if assignments else shell
    else:
        inner = shell.fork()
        inner.errexit = inner.pipefail = False
        inner.launchers = tuple(launch.shown)
        inner.forget(*(inner.assigned.keys() - inner.exported))
        inner.set_options(launch.shell_options)
    for word in (*assignments, *launch.hoisted):
        inner.assign(shorten(word), export=True)
    return inner


def _enclosed(launch: Launch, assignments: list[Word], shell: Shell, streams: Streams) -> Shell:
    # These words are repeated in the text of every step inside.
    if sum(len(word.raw) + 1 for word in launch.opening) > LONGEST_TEXT:
        raise UnreadableError
    last = {word.value.partition("=")[0]: word for word in variables_of(assignments, shell)}
    start = launch.inside if launch.container else launch.directory
    made = streams.stdin.text, streams.saves
    return shell.enclosed(Enclosure(launch, shell.fork(), tuple(last.values()), start, *made))


def _localised(words: list[Word], shell: Shell) -> list[Word]:
    # Once a flag has moved the tool elsewhere, a path relative to the shell would be wrong.
    stop = next((i + 2 for i, word in enumerate(words) if word.value in _CHDIR), len(words))
    return [localise(word, shell.directory, shell.root) for word in words[:stop]] + words[stop:]


def _bounded(launch: Launch) -> list[Word] | None:
    """Give the command's words cut to a size fit for storing, or None if they are already."""
    short = [shorten(word) for word in launch.shown]
    if sum(len(word.raw) + 1 for word in short) > LONGEST_COMMAND:
        size = kept = 0
        while size + len(short[kept].raw) < LONGEST_COMMAND - 100:
            size, kept = size + len(short[kept].raw) + 1, kept + 1
        rest = digest("\0".join(word.value for word in short[kept:]))
        short = [*short[:kept], plain(f"[cut:{rest}]")]
    if short == launch.shown:
        return None
    return [plain("env"), *launch.hoisted, *short]
