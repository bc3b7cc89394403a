import re
import shlex
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provalume.text.plain_text import clip, shorten
from provalume.text.secrets.redaction import MARKER, is_secret_name, redact

# Tokens are put together here so that no scanner takes them for real.
BODY = "a1B2c3D4e5" * 4
HEX = "0a1b2c3d" * 4
KEY_LINE = "MIIE" + "Ab3/" * 15
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))

TOKENS = [
    ("aws", "AKIA" + "A1B2" * 4),
    ("github", "ghp_" + BODY),
    ("github", "github_pat_" + BODY + "_" + BODY),
    ("gitlab", "glpat-" + BODY[:20]),
    ("openai", "sk-" + BODY),
    ("openai", "sk-proj-" + "a" * 40),
    ("anthropic", "sk-ant-" + "api03-" + BODY),
    ("openrouter", "sk-or-" + "v1-" + HEX),
    ("stripe", "sk_live_" + BODY[:24]),
    ("slack", "xoxb-" + "1234-5678-" + BODY),
    ("google", "AIza" + BODY[:35]),
    ("npm", "npm_" + BODY[:36]),
    ("pypi", "pypi-" + "AgE" + BODY),
    ("huggingface", "hf_" + BODY[:34]),
    ("sendgrid", "SG." + BODY[:22] + "." + BODY),
    ("twilio", "SK" + HEX),
    ("vault", "hvs." + BODY),
    ("jwt", "eyJ" + BODY + ".eyJ" + BODY + "." + BODY),
]

# The secret of each line stands between « and ».
SECRETS = [
    "DB_PASSWORD=«hunter2» make test",
    "PGPASSWORD=«swordfish» psql -h db",
    "POSTGRES_PASSWORD=«password»",
    "DB_PASS=«p@ss&w0rd!»",
    "DB_PASSWORD=«Xy(3z!k»",
    "export API_TOKEN=«abc»&&make",
    "(MYSQL_PWD=«hunter2»)",
    "${DB_PASSWORD:-«hunter2»}",
    "export SECRET_KEY='«two words»'",
    'password="«never closed»',
    'password = "«a \\" b»"',
    'password: str = "«hunter2»"',
    "password = «swordfish»",
    "  password: «swordfish»",
    "password: «hunter2» was refused",
    "the password is «hunter2»",
    f"token: «{HEX}»",
    f"MAPS_KEY=«{HEX}»",
    f"aws_secret_access_key = «/{BODY}»",
    f"aws configure set aws_secret_access_key «{BODY}»",
    f"//registry.example/:_authToken=«{HEX}»",
    '{"apiKey": "«abc def»", "user": "bob"}',
    '{\\"password\\": \\"«abc»\\"}',
    "env['PGPASSWORD'] = '«abc»'",
    "connect(password=«hunter2», host=host)",
    "Server=db;Password=«hunter2»;User Id=sa",
    "<password>«hunter2»</password>",
    "CREATE USER bob WITH PASSWORD '«abc»';",
    "https://example.com/?access_token=«abc123»&page=2",
    f"https://example.com/blob?sv=1&sig=«{BODY}%3D»",
    f"AccountName=a;AccountKey=«{BODY}==»;EndpointSuffix=b",
    "https://hooks.slack.com/" + f"services/«T01/B02/{BODY}»",
    "postgres://bob:«hunter2»@db:5432/app",
    "redis://:«hunter2»@cache",
    "amqp://bob:«p@ss:w»@broker/",
    "mysql://bob:«a/b#c»@db/app",
    f"https://«{HEX}»@example.com/repo.git",
    "curl -H 'Authorization: Bearer «abc»' example.com",
    '{"Authorization": "Basic «Ym9iOnB3»"}',
    f"sent Bearer «{BODY}»",
    'curl -H "X-Api-Key: «abc123»" example.com',
    'curl -H "Cookie: «sid=abc; theme=dark»" example.com',
    "deploy --password «swordfish» --force",
    "deploy --token=«abc» --force",
    "deploy --api-key '«a b»'",
    "curl -s -H 'A: b; c' -u bob:«hunter2» example.com",
    "curl --user 'bob:«two words»' example.com",
    "mysql -u root -p«hunter2» app",
    "mysqldump -p'«a b»' app",
    "sshpass -p «hunter2» ssh -p 22 host",
    "docker login -u bob -p «hunter2» registry.example",
    "redis-cli -h cache -a «hunter2» ping",
    "Command '['app', '--password', '«swordfish»']' returned non-zero exit status 1.",
    "Command '('app', '--token', '«a b»', '--force')' timed out",
    '["app","--password","«SWORDFISH»","-v"]',
    '[\n  "app",\n  "--api-key",\n  "«abc»"\n]',
    '"[\\"app\\", \\"--password\\", \\"«abc»\\"]"',
    "['mysql', '-u', 'root', '-p«hunter2»']",
    "['docker', 'login', '-u', 'bob', '-p', '«hunter2»', 'registry.example']",
    "['curl', '-u', 'bob:«hunter2»']",
    "app '--password' '«swordfish»'",
    "app --api-key \\\n    «swordfish» \\\n    --force",
    "app --password=$'«sword\\tfish»'",
    """sh -c 'PGPASSWORD='"'"'«swordfish»'"'"' true'""",
    "sh -c 'PGPASSWORD='\\''«swordfish»'\\'' true'",
    'app --password "«it\'s mine»"',
    """app --password '«it'"'"'s mine»' --force""",
    """mysql -p'«it'"'"'s mine»' app""",
    "keytool -list -storepass «changeit» -v",
    "openssl pkcs12 -passin pass:«hunter2» -in a.p12",
    "sqlcmd -S db -U sa -P «hunter2» -Q go",
    "ldapsearch -x -w «hunter2»",
    "echo «swordfish» | docker login -u bob --password-stdin",
    "printf '%s' '«a b»' | gh auth login --with-token",
    "docker login --password-stdin -u bob <<< «swordfish»",
    "gh secret set DEPLOY --body «swordfish»",
    "gh secret set DEPLOY -b '«a b»'",
    "vault login -no-print «s.a1B2c3»",
    "- name: DB_PASSWORD\n  value: «swordfish»",
    '{"name": "API_TOKEN", "value": "«abc»"}',
    "db:\n  password:\n    «swordfish»\n  user: bob",
    "password: >-\n  «hunter2»",
    "('Authorization', 'Basic «Ym9iOnB3»')",
    "[(b'cookie', b'«sid=abc»')]",
    f"('X-Api-Key', '«{HEX}»')",
]

HARMLESS = [
    "KeyError: 'token'",
    "Unexpected token: }",
    "Unexpected token: 'else'",
    "max_tokens=100 eos_token='</s>' next_page_token=abc123",
    "password: required",
    "password: must be at least 8 characters",
    "cat: /etc/passwd: Permission denied",
    'FATAL: password authentication failed for user "app"',
    "tests/test_token.py::test_x token.py:12 token::Kind",
    "--- PASS: TestLogin2Factor (0.00s)",
    "TOKEN=$TOKEN API_KEY=${API_KEY} SECRET=$(cat file) PASSWORD=%PASSWORD%",
    "token: ${{ secrets.DEPLOY_TOKEN }}",
    'curl -H "Authorization: Bearer $TOKEN" -u "$USER:$PASSWORD" example.com',
    "postgres://bob:${PASSWORD}@db http://localhost:8080/a@b ssh://git@example.com",
    "PASSWORD=<your password> TOKEN=*** SECRET=''",
    "PWD=/home OLDPWD=/tmp/a GOOGLE_APPLICATION_CREDENTIALS=/etc/key.json",
    "mkdir -p a && pytest -p no:xdist && mysql -p app && docker run -p 80:80 -u 1:1 mysql",
    f"commit {HEX}0a1b2c3d id 123e4567-e89b-12d3-a456-426614174000 CACHE_KEY={HEX}",
    "docker login --password-stdin registry.example",
    "usage: deploy --password PASSWORD; the --token option is required",
    "psql --no-password app",
    "def login(password: str, token: Optional[str] = None, secret=None):",
    "token = get_token()",
    "password = os.environ['PASSWORD']",
    "self.password = password",
    "login(password=password, token=self.token, api_key=key)",
    "if password == other:",
    'input("Password: ")',
    "task-runner-configuration-file sk-learn-0-24-wheels-for-linux",
    f"grep -e '{BEGIN}' keys",
    "add_argument('--password', '-p', help='the password')",
    "['app', '--password', '--force'] ['app', '--token', '$TOKEN']",
    "Missing option '--password' for this command",
    "fields = ('password', 'password2') ('DB_PASSWORD', 'S3_BUCKET')",
    "['Authorization', 'X-Requested-With']",
    "grep 'token=$' file",
    "the -storepass option is required",
    'echo "$TOKEN" | docker login --password-stdin; echo hello | cat',
    "vault login -method=oidc role=dev1; vault login failed",
    "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db",
    "password:\n  type: string",
    "if not password:\n    continue",
    "  password:\n  username",
]


def unmarked(line):
    return line.replace("«", "").replace("»", "")


@pytest.mark.parametrize(("family", "token"), TOKENS)
def test_a_provider_token_is_known_by_its_shape(family, token):
    assert redact(f"refused ({token}) twice") == (f"refused ({MARKER}) twice", (family,))
    assert redact(f"TOKEN={token}") == (f"TOKEN={MARKER}", (family,))


@pytest.mark.parametrize("line", SECRETS)
def test_only_the_value_is_replaced(line):
    text, families = redact(unmarked(line))

    assert text == re.sub("«.*»", MARKER, line)
    assert len(families) == 1


@pytest.mark.parametrize("line", HARMLESS)
def test_errors_references_and_code_are_kept(line):
    assert redact(line) == (line, ())


@pytest.mark.parametrize(
    "key",
    [
        f"{BEGIN}\n{KEY_LINE}\nAb==\n{END}",
        f"{BEGIN}\\n{KEY_LINE}\\n{END}",
        f"{BEGIN}\nProc-Type: 4,ENCRYPTED\n\n{KEY_LINE}\nAb==",
        f"{BEGIN}\\n{KEY_LINE}\\n{KEY_LINE}",
        f"{KEY_LINE}\n{KEY_LINE}\nAb==\n{END}",
    ],
)
def test_a_private_key_goes_even_when_an_end_is_missing(key):
    assert redact(f"read:\n{key}\nerror: bad key") == (
        f"read:\n{MARKER}\nerror: bad key",
        ("private-key",),
    )


def test_a_redacted_shell_line_still_parses():
    text, families = redact("PASSWORD='a b' deploy --token \"c d\" https://u:pw@host")

    assert shlex.split(text) == [
        f"PASSWORD={MARKER}",
        "deploy",
        "--token",
        MARKER,
        f"https://u:{MARKER}@host",
    ]
    assert families == ("assignment", "flag", "url-password")


def test_a_project_pattern_skips_empty_matches_and_markers():
    extra = [re.compile(r"ACME-\d+"), re.compile("z*"), re.compile("[A-Z]{4}")]

    assert redact(f"ACME-12 {MARKER} [REDA…", extra) == (f"{MARKER} {MARKER} [REDA…", ("project",))


def test_text_that_keeps_yielding_secrets_is_given_up():
    assert redact("ab" * 100, [re.compile(r"\bab")])[0] == MARKER


@pytest.mark.parametrize(
    "piece",
    ["token=$", "token=/a", "password:\n ", "'-a', ", '"a" "\\', "echo a|", "'\"'\"'", "ldap "],
)
def test_near_matches_stay_cheap(piece):
    started = time.process_time()
    redact(piece * (200_000 // len(piece)))

    assert time.process_time() - started < 2


def test_letters_that_grow_when_lowered_do_not_shift_the_value():
    assert redact("İİİ password=abc ok")[0] == f"İİİ password={MARKER} ok"


@pytest.mark.parametrize("line", SECRETS + HARMLESS)
def test_cutting_redacted_text_never_makes_a_finding(line):
    text, _ = redact(unmarked(line))

    for limit in range(len(text) + 1):
        assert redact(shorten(text, limit))[1] == ()
        assert redact(clip(text + "\n" + "ok " * 200, 3 * limit))[1] == ()


@pytest.mark.parametrize("name", ["password", "api_key", "authToken", "X-API-Key", "DB_PASS"])
def test_a_credentials_name_is_secret(name):
    assert is_secret_name(name)


@pytest.mark.parametrize(
    "name", ["token_count", "author", "subject_key", "key", "max_tokens", "password_file", "bypass"]
)
def test_a_name_that_only_resembles_one_is_not(name):
    assert not is_secret_name(name)


pieces = st.sampled_from(
    [unmarked(line) for line in SECRETS + HARMLESS]
    + [token for _, token in TOKENS]
    + [*"\"'\\=: \n@…)", MARKER, BEGIN, END, "password", "--token", "://", "Cookie: "]
)


@given(st.lists(pieces | st.text(max_size=3), max_size=8).map("".join))
def test_redacting_twice_finds_nothing_new(text):
    redacted, families = redact(text)

    assert redact(redacted) == (redacted, ())
    assert bool(families) == (redacted != text)
