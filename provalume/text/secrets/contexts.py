"""Secrets known by what surrounds them: in a connection string, a login command, SQL or a cookie.

These are the shapes that are newer than the baseline. See `shapes` for how one is written.
"""

from collections.abc import Iterator

from provalume.text.secrets.names import is_secret_name
from provalume.text.secrets.shapes import ARGUMENTS, NO_PROSE, Shape, by_hint, shaped_secrets
from provalume.text.secrets.values import (
    BARE,
    QUOTED,
    WORD,
    Span,
    compiled,
    is_generated,
    is_literal,
    is_password_like,
    starts,
)

_STAND_IN = (
    r"(?i:(?:my|your|new|db)?[_-]?(?:pass(?:word|wd)?|pwd?|secret|token|key))$|[A-Z_]++$|fileb?://"
)
_OPTIONS = r"(?: -[^\s]{1,200}+){0,8}+"
_OPERAND = r""" (?!-)[^\s|;&<>]{1,200}+"""
_STRING = r"""[NEne]?(?P<secret>'(?:[^'\n]|''){1,200}+'|\\?"[^"\n]{1,200}+")"""
_IDENTIFIED = r"(?i:(?:(?:with|via) [\w']{1,40}+ )?(?:by|as|using) (?:password )?)"
_ACCOUNT_STATEMENTS = "|".join(
    spelling
    for verb in ("CREATE", "ALTER")
    for noun in ("USER", "ROLE", "LOGIN")
    for spelling in (f"{verb} {noun} ", f"{verb} {noun} ".lower())
)
_KEY = r"[\w+/=-]{16,}+"


def _is_chosen(value: str) -> bool:
    """For a place that holds only passwords: anything but a variable or a manual's stand-in."""
    return is_literal(value) and not starts(_STAND_IN, value)


def _option(programs: str, flag: str, *, sure: bool = True) -> Shape:
    """A flag that takes a secret. Unless `sure`, another program may share the name or the flag."""
    rest = rf"{ARGUMENTS}{flag}[ =]{NO_PROSE}{WORD}"
    return Shape("flag", programs, rest, _is_chosen if sure else is_password_like, flag)


def _operand(commands: str, earlier: int) -> Shape:
    """A command that takes a secret after so many other operands."""
    rest = rf"{_OPTIONS}(?:{_OPERAND}){{{earlier}}} {WORD}"
    return Shape("flag", commands, rest, is_password_like)


def _argument(calls: str, earlier: int) -> Shape:
    """A call that takes a password, as a string, after so many other arguments."""
    rest = rf"""(?:[^()\n,]{{1,200}}+, ?){{{earlier}}}(?P<secret>{QUOTED})"""
    return Shape("assignment", calls, rest, is_password_like)


_TOKENS = (
    Shape(
        "service-token",
        "sb_secret_|r8_|nfp_|fm2_|fo1_|glc_|pscale_pw_|pscale_tkn_|tvly-|lsv2_|NRAK-|pul-|sq0atp-"
        "|sq0csp-|figd_|sntryu_|dor_v1_|shppa_|pcsk_|nvapi-|bkua_|CCIPAT_|rnd_|napi_|ops_eyJ|phx_"
        "|xkeysib-|sgp_|ATBB|glft-|gloas-|glagent-|glsoat-|squ_|sqp_|sqa_|hvp.|cfut_|vercel_blob_rw_",
        _KEY,
        is_generated,
    ),
    Shape("service-token", "dp.st.|dp.pt.|dp.sa.|dp.ct.", r"(?:[\w-]{1,35}+\.)?\w{40,}+"),
    Shape("service-token", ".atlasv1.", rf"(?P<secret>{_KEY})", is_generated),
    Shape("telegram", ":AA", r"(?<=\d{8}:AA)(?P<secret>[\w-]{33}+)(?![\w-])"),
    Shape("webhook", "/IncomingWebhook/", r"(?P<secret>[\w/-]{32,}+)"),
    Shape("password-hash", ":$2|:$6$|:$5$|:$y$|:$apr1$", r"(?P<secret>[\w$./=]{28,}+)"),
    # A key in base64, as Kubernetes holds one: "-----BEGIN " and then its kind.
    Shape(
        "private-key",
        "LS0tLS1CRUdJTiB",
        r"(?:QUklWQVRF|FQyBQUklWQVRF|PUEVOU1NI|FTkNSWVBURUQg|EU0EgUFJJVkFUR)[\w+/=]{16,}+",
    ),
)
_CONNECTIONS = (
    Shape("url-token", "://", r"(?P<secret>[\w-]{16,}+)@", is_generated, "@"),
    Shape("url-password", "jdbc:oracle:", r'\w++:\w++/(?P<secret>[^\s@"]{1,200}+)@', _is_chosen),
    Shape(
        "url-password",
        "sqlplus|expdp|impdp|sqlldr|rman target",
        rf"""{_OPTIONS} ["']?(?:userid=)?\w++/(?P<secret>[^\s@"'/]{{1,200}}+)(?!/)""",
        _is_chosen,
    ),
    Shape(
        "url-password",
        ";PWD={|;Pwd={|;pwd={|;Password={|;password={",
        r"(?P<secret>[^}\n]{1,200}+)\}",
        is_password_like,
    ),
    Shape(
        "url-password",
        ":5432:|:6432:",
        r"(?:[A-Za-z_][\w-]*+|\*):[A-Za-z_][\w-]*+:(?P<secret>[^\s\"']++)",
        _is_chosen,
    ),
    Shape(
        "url-password",
        "machine ",
        rf"\S{{1,200}}+\s{{1,20}}+login \S{{1,200}}+\s{{1,20}}+password {NO_PROSE}{WORD}",
        _is_chosen,
        "password ",
    ),
)
_COMMANDS = (
    _option("login", "-p", sure=False),
    _option(
        "mongo|cqlsh|influx|cypher-shell|nats|unlock-keychain|create-keychain", "-p", sure=False
    ),
    _option("mosquitto_pub|mosquitto_sub|ipmitool|security import|zip", "-P", sure=False),
    _option("doctl|login|codecov", "-t", sure=False),
    _option("nuget push|gem push|openssl enc|openssl aes", "-k", sure=False),
    _option("add-generic-password|add-internet-password", "-w"),
    _option("ssh-keygen", "-N"),
    _option("keyvault secret set", "--value"),
    _option("create-secret|put-secret-value", "--secret-string"),
    _option("put-parameter", "--value")._replace(needs="SecureString"),
    _operand("rabbitmqctl add_user|rabbitmqctl change_password", 1),
    _operand("htpasswd -nb|htpasswd -bn|htpasswd -Bbn|htpasswd -nbB", 1),
    _operand("htpasswd -b|htpasswd -bc|htpasswd -cb|htpasswd -Bb|htpasswd -bB", 2),
    _operand("mc alias set|mc config host add", 3),
    _operand("config set --secret|wpa_passphrase", 1),
    _operand("openssl passwd|mkpasswd", 0),
    Shape("flag", "ConvertTo-SecureString", rf" (?:-String )?{WORD}", _is_chosen, "-AsPlainText"),
    Shape("flag", "mysqladmin", rf"{ARGUMENTS}password {NO_PROSE}{WORD}", _is_chosen),
    Shape("flag", "config http-basic.", rf"\S++{_OPERAND} {WORD}", _is_chosen),
    Shape("flag", "config pypi-token.", rf"\S++ {WORD}", _is_chosen),
    Shape("flag", "bundle config", rf"{ARGUMENTS}[\w.-]++:(?!/){WORD}", is_password_like),
    Shape("flag", "7z|rar ", rf"{ARGUMENTS}-p{WORD}", is_password_like, " -p"),
    Shape("flag", "smbclient|rpcclient", rf"{ARGUMENTS}-U ?[^\s%]{{1,200}}+%{WORD}", _is_chosen),
    Shape("flag", "lftp", rf"{ARGUMENTS}-u [^\s,]{{1,200}}+,{WORD}", _is_chosen),
    Shape("flag", "net use", rf"{ARGUMENTS}/(?i:user):\S++ (?!/){WORD}", is_password_like),
    Shape(
        "flag", " -a | --auth ", r"""["']?[\w.@-]{1,100}+:(?!/)""" + WORD, is_password_like, "http"
    ),
    Shape("flag", ".login=", WORD, is_generated, "sonar"),
    Shape("flag", "signtool|xfreerdp", rf"{ARGUMENTS}/p[ :]{WORD}", is_password_like),
    Shape(
        "flag", "curl", rf"{ARGUMENTS}(?:-E|--cert) [^\s:]{{2,200}}+:{WORD}", is_password_like, ".p"
    ),
    Shape("flag", "connect to |CONNECT TO ", rf"\S++ (?i:user \S++ using) {WORD}", _is_chosen),
    _argument("auth=(|HTTPBasicAuth(|BasicAuth(|SetBasicAuth(|NetworkCredential(|.login(", 1),
    _argument("mysqli_connect(|mysqli(|getConnection(|new PDO(", 2),
    # `cargo login TOKEN`, and every tool that copies it.
    Shape(
        "flag",
        " login| auth|authtoken|setApiKey|setapikey",
        rf"(?: --(?:registry|host) \S++| --[\w-]++=\S++| --relogin){{0,4}}+ {WORD}",
        is_generated,
    ),
    Shape("flag", "AUTH ", rf"(?:(?:default|PLAIN) )?{WORD}(?=[\r\n]|$)", is_password_like),
    Shape(
        "stdin",
        "echo |printf ",
        rf"""(?:-n )?["']?[\w.@-]{{1,100}}+:(?P<secret>{BARE}++)["']? ?\| ?base64""",
        _is_chosen,
        "base64",
    ),
)
_SQL = (
    Shape("sql-password", "IDENTIFIED ", _IDENTIFIED + _STRING, _is_chosen),
    Shape(
        "sql-password",
        f"{_ACCOUNT_STATEMENTS}|GRANT |grant ",
        rf"[^;]{{0,200}}?(?i:identified {_IDENTIFIED}|password ?=? ?){_STRING}",
        _is_chosen,
    ),
    Shape(
        "sql-password",
        _ACCOUNT_STATEMENTS,
        r"\S{1,100}+\s{1,20}+(?i:identified by (?!password|values|random))(?P<secret>\w[\w#$]*+)",
        _is_chosen,
    ),
    Shape(
        "sql-password", "SET PASSWORD|set password", rf"(?i: for \S++)? ?= ?{_STRING}", _is_chosen
    ),
    Shape("sql-password", "PASSWORD(", _STRING, _is_chosen),
    Shape("sql-password", "PRAGMA |pragma ", rf"(?i:(?:re|hex)?key) ?= ?{_STRING}", _is_chosen),
    Shape("sql-password", "SECRET '", r"(?P<secret>[^'\n]{1,200}+)'", is_password_like),
    Shape(
        "sql-password", "SETUSER |setuser ", rf"""[^\n>]{{0,200}}+(?<=[ '"])>{WORD}""", _is_chosen
    ),
)
_COOKIES = (
    Shape(
        "cookie",
        " -b | --cookie |--cookie=|<Cookie ",
        r"""["']?(?:[\w.-]{1,100}+=[^\s;"']{0,15}+; ?){0,8}+"""
        r"""[\w.-]{1,100}+=(?P<secret>[^\s;"']++)""",
        is_generated,
    ),
    Shape(
        "cookie",
        "cookies",
        r"""["']? ?[=:] ?\{ ?["']?[\w.-]{1,100}+["']?: ?["'](?P<secret>[^\s"']++)""",
        is_generated,
        "{",
    ),
    # A line of the file that curl and browsers' exports keep cookies in.
    Shape("cookie", "\tTRUE\t|\tFALSE\t", r"\d++\t\S++\t(?P<secret>\S++)", is_generated),
    Shape("authorization", "Authorization:[", r"\w++ (?P<secret>[^\s\]]++)", is_password_like),
)
_SHAPES = by_hint(*_TOKENS, *_CONNECTIONS, *_COMMANDS, *_SQL, *_COOKIES)

_ADDRESS = r"@(?:(?P<go>(?:tcp[46]?|unix)\()|(?!sha\d)[A-Za-z\d][\w.-]{0,200}+(?::\d{2,5}\b|/))"
# Read backwards from the `@`: the password, a colon and the user.
_CREDENTIALS = r"""([^\s"'`:=]{1,200}+):(?!otliam|pis\b|mpn\b|rsj\b)[\w.-]{1,100}+(?:[\s"'`=(]|$)"""
_INSERT = r"(?i)insert into \S{1,100}? ?\(([^()]{1,500}+)\)\s{1,20}+values ?\("
_CELL = rf"""\s*+({QUOTED}|[^,()'"]++)\s*+[,)]"""


def secrets_in_context(text: str) -> Iterator[Span]:
    yield from shaped_secrets(text, _SHAPES)
    if "@" in text:
        yield from _before_addresses(text)
    if "INSERT INTO" in text or "insert into" in text:
        yield from _inserted(text)


def _before_addresses(text: str) -> Iterator[Span]:
    """Find the password of `user:password@host`, where no scheme comes first."""
    for address in compiled(_ADDRESS).finditer(text):
        end = address.start()
        if found := compiled(_CREDENTIALS).match(text[max(end - 310, 0) : end][::-1]):
            value = found[1][::-1]
            if _is_chosen(value) if address["go"] else "/" not in value and is_password_like(value):
                yield end - len(value), end, "url-password"


def _inserted(text: str) -> Iterator[Span]:
    """Find what the first row of an INSERT puts in a column that is named for a secret."""
    for statement in compiled(_INSERT).finditer(text):
        position = statement.end()
        for column in statement[1].split(","):
            if not (cell := compiled(_CELL).match(text, position, statement.end() + 2_000)):
                break
            position, is_string = cell.end(), cell[1].startswith("'")
            if is_string and is_secret_name(column.strip(' \n"`')) and _is_chosen(cell[1][1:-1]):
                yield cell.start(1) + 1, cell.end(1) - 1, "sql-password"
