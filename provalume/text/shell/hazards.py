"""Commands that are never offered to an agent: they destroy data, or switch a check off."""

import re

from provalume.text.patterns import lazy, verbose
from provalume.text.shell.model import Work

# What a tool makes again by itself, so that removing it loses nothing.
_REMADE = lazy(
    r"(?:.*/)?(?:node_modules|\.?venv|build|dist|target|__pycache__|\.next|\.turbo|\.tox"
    r"|\.\w*_cache|[\w.-]*\.(?:tsbuildinfo|egg-info|pyc))(?:/.*)?"
)
_DESTROYS = verbose(r"""(?ix)
      \bgit\ (?:.*\ )?(?:reset\ .*--hard|clean\ |restore\ |checkout\ (?:.*\ )?(?:--\ |\.$|-f\b)
                        |stash\ (?:drop|clear)|branch\ .*(?-i:-D)\b
                        |push\ (?:.*\ )?(?:--force|-f\b|--delete|\+))
    | \b(?:drop\ (?:database|table|schema)|truncate\b|delete\ from|flush(?:all|db)\b|dropdb\b)
    | \b(?:db|database|migrate|schema)[:\ _-](?:reset|drop|fresh|refresh|wipe)\b
    | \breset[:_-]?(?:db|database)\b | --(?:force-reset|accept-data-loss)
    | \b(?:manage\.py|django-admin)\ flush | \bdown\ (?:.*\ )?(?:-v|--volumes)\b
    | \b(?:volume|system)\ (?:rm|prune) | \b(?:terraform|tofu|pulumi|cdk)\ (?:.*\ )?-?destroy
    | \b(?:kubectl|helm)\ (?:.*\ )?(?:delete|uninstall) | \b(?:shred|mkfs|dd)\  | \ -delete\b
""")
_DISABLES = verbose(r"""(?x)
      --no-verify\b | \bgit\ commit\ (?:.*\ )?-[aqsv]*n[a-z]*\b | core\.hooksPath | --no-gpg-sign
    | \b(?:SKIP\w*|HUSKY|LEFTHOOK|\w*NO_VERIFY|\w*SKIP_(?:TESTS?|CHECKS?|VALIDATION))=
    | -D(?:skip|[\w.]*\.skip|maven\.test\.failure\.ignore) | \ -x\ (?:test|check|lint)\b
    | --(?:skip-?(?:tests?|checks?|lint|validation)|skipLibCheck|noCheck|no-check|no-lint)\b
    | --(?:deselect|ignore(?:-glob)?|exclude|disable)[\ =] | \ -[km]\ ['"]?not\  | \ -vet=off
    | --(?:passWithNoTests|exit-zero|ignore-missing-imports|no-cov|issues-exit-code)\b
    | --(?:no-run|listTests|show-files)\b | \bmake\ (?:[^"']*\ )?(?:-[it]|--ignore-errors|--touch)\b
    | --(?:updateSnapshot|update-snapshots?|snapshot-update|cov-fail-under|cap-lints)\b
    | \b(?:jest|vitest)\ (?:.*\ )?(?:-u|--update)\b | -Wno-error | \ -W\ ?ignore
    | --(?:insecure|trusted-host|no-check-certificate|allow-unauthenticated|nogpgcheck)\b
    | \bcurl\ (?:.*\ )?-[a-zA-Z]*k | (?i:ssl_?verify|strict-ssl)[\ =]false | StrictHostKeyChecking
    | NODE_TLS_REJECT_UNAUTHORIZED | PYTHONHTTPSVERIFY | GOINSECURE | GONOSUMDB | GOSUMDB=off
    | \bchmod\ (?:-R\ )?0?777
""")
_LONGEST_READ = 2_000


def destroys_data(step: Work) -> bool:
    if step.action in ("rm", "rmdir"):
        return not step.targets or not all(map(_is_remade, step.targets))
    return _DESTROYS.search(step.text[:_LONGEST_READ]) is not None


def _is_remade(path: str) -> bool:
    return not re.match(r"[/~$]|\.\./", path) and _REMADE.fullmatch(path) is not None


def disabled_checks(step: Work) -> set[str]:
    """The words of a command by which it switches a check off."""
    return {found[0].strip() for found in _DISABLES.finditer(step.text[:_LONGEST_READ])}


def may_be_offered(step: Work, instead_of: Work | None = None) -> bool:
    """A check that the command which failed had off too is no part of the advice."""
    already = disabled_checks(instead_of) if instead_of else set()
    return not step.cut and not destroys_data(step) and disabled_checks(step) <= already
