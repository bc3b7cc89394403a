"""The kinds of secret that rules newer than the baseline find, and their look-alikes."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provalume.text.plain_text import shorten
from provalume.text.secrets.redaction import MARKER, baseline_families, redact

# Put together here so that no scanner takes them for real.
PASSWORD = "Walrus" + "2931x"
KEY = "Zq7Lm2xK" + "9wPd05xB4c"
BLANKS = {"«symbols»": "p@s&s;w0rd"} | {
    "«password»": PASSWORD,
    "«key»": KEY,
    "«word»": "sword" + "fish",
    "«long»": KEY * 90,
}

SECRETS = [
    "open app:«word»@tcp(db:3306)/shop: refused",
    "https_proxy=bob:«password»@proxy:3128",
    "git push https://«key»@git.example.test/a.git",
    "sqlplus -s hr/«word»@orcl",
    "jdbc:oracle:thin:hr/«word»@db:1521:orcl",
    "UID=app;PWD={«password»};",
    "db:5432:*:app:«word»",
    "machine a.test\n  login bob\n  password «word»",
    "/v1?key=«key»&page=2",
    "/blob?sv=2022&sig=«key»",
    "/hook?X-Hub-Signature=«key»",
    "/cart;jsessionid=«key»?item=3",
    "curl -b 'lang=en; sid=«key»' example.test",
    "get(url, cookies={'sid': '«key»'})",
    "a.test\tFALSE\t/\tTRUE\t0\tsid\t«key»",
    "cargo login «key»",
    "sonar-scanner -Dsonar.login=«key»",
    "plink bob@host -pw «password»",
    "signtool sign /f a.pfx /p «password» a.exe",
    "curl --cert me.p12:«password» example.test",
    "CONNECT TO shop USER bob USING «word»",
    "get(url, auth=('bob', '«password»'))",
    'DriverManager.getConnection(url, "bob", "«password»")',
    "ENV DB_PW «password»",
    "cargo login --registry corp «key»",
    "['cargo', 'login', '«key»']",
    "helm registry login r.test -u bob \\\n  -p «password»",
    "mongorestore -u bob -p «password» dump",
    "rabbitmqctl change_password bob «password»",
    "htpasswd -bc users bob «password»",
    "smbclient -U bob%«word» //files/a",
    "ssh-keygen -N '«word»' -f key",
    "echo -n bob:«word» | base64",
    "create role bob with login password '«word»';",
    "ALTER USER 'a'@'%'\n  IDENTIFIED WITH caching_sha2_password BY '«word»';",
    "grant all on a.* to bob identified by '«word»';",
    "ALTER USER hr IDENTIFIED BY «word»;",
    "INSERT INTO users (id, name, password) VALUES (1, 'a, b', '«word»')",
    "DB_PW=«word» ./deploy.sh",
    "GH_PAT=«key» ./deploy.sh",
    "DB_PASSWORD_STAGING=«word»",
    "adminPw: '«password»'",
    "deploy --pw «password» --force",
    "requirepass «password»",
    '<ns:Password Type="text">«password»</ns:Password>',
    "next=a%3Faccess_token%3D«key»",
    "next=a%253Ftoken%253D«key»%2526b%253D1",
    "redis%3A%2F%2Fbob%3A«word»%40cache",
    "{&quot;password&quot;: &quot;«word»&quot;}",
    '{\\\\\\"password\\\\\\": \\\\\\"«word»\\\\\\"}',
    "redis:\\/\\/bob:«word»@cache",
    '{"\\u5bc6\\u7801": "«password»"}',
    "ПАРОЛЬ: «password»",
    "пароль от базы: «password»",
    "密码\uff1a«password»\uff0c请重试",
    "パスワードは«password»です",
    "비밀번호: «password»",
    "İİ ŞİFRE: «password»",
    "Das Datenbankpasswort lautet «password».",
    "mot de passe\xa0: «password»",
    "senha=«word»",
    "Passwort: «symbols»",
    "Incorrect API key provided: «key».",
    "temporary password for root@db: «password»",
    "TOKEN_V2=«long»",
    "GH_PAT='«long»'",
    "the token provided: «long»",
    "密钥: «long»",
]

HARMLESS = [
    "image: registry.test:5000/api:v1.4-alpine3@sha256:" + "0a1b2c3d" * 8,
    "mailto:bob2024@example.test/ npm:base64url@3.0.1/index.js",
    "user:password@tcp(localhost:3306)/db %s:%s@tcp(%s)",
    "get(url, auth=(user, password)); smtp.login('bob', 'password1'); ENV PW_DEBUG 100000",
    "sqlplus $USER/$PASSWORD@db",
    "?key=created_at&code=E1101&key=exports/2024/05/report01.csv",
    "curl -b cookies.txt; git checkout -b fix=cookie-parsing",
    "cargo login --help; docker login registry2.example.test",
    "pytest tests/login -p no:cacheprovider; docker run mongo -p 27017:27017",
    "create-secret --secret-string file://creds.json",
    "each row is identified by 'name'; ALTER USER a IDENTIFIED BY ?",
    "INSERT INTO users (name, password) VALUES ('bob', %s)",
    'pat = "foo.*bar2"; pr, pw := io.Pipe(); pw = pwd.getpwuid(0)',
    "TIMEOUT_SEC=300000 BYPASS=cache22 PW_REPORTER=line2x DB_PW=$PW",
    f"cache_key: {KEY} publicKey={KEY} <li key={KEY}>",
    "session_id: 123e4567-e89b-12d3-a456-426614174000",
    "sessionId=123e4567-e89b-12d3-a456-426614174000",
    "?q=password%20reset &quot;password&quot; is required",
    "Passwort: erforderlich",
    '"passwort": "Passwort"',
    "密码\uff1a不能为空",
    "senha = input('Senha: ')",
    "clave: producto123",
    "password last changed: 2024-05-01",
    "Invalid API key: please check your settings",
    "FAILED tests/test_senha.py::test_login2 - assert 1 == 2",
    "src/passwort.py:120:17: E501 line too long",
    "src/db_pw.py:120:def connect2():",
    "auth/creds.go:4512: undefined: x",
    "--- FAIL: TestLogin/bad_pw: timeout after 30s",
    "ok  example.test/shop/auth 0.012s",
]


def filled(line):
    return re.sub("«.*»", lambda blank: BLANKS[blank[0]], line)


@pytest.mark.parametrize("line", SECRETS)
def test_only_the_value_is_replaced(line):
    assert redact(filled(line))[0] == re.sub("«.*»", MARKER, line)


@pytest.mark.parametrize("line", HARMLESS)
def test_a_look_alike_is_kept(line):
    assert redact(line) == (line, ())


@pytest.mark.parametrize("start", ["sb_secret_", "r8_", "LS0tLS1CRUdJTiBQUklWQVRF"])
def test_a_token_is_known_by_how_it_starts(start):
    assert redact(f"refused {start}{KEY} twice")[0] == f"refused {MARKER} twice"


@pytest.mark.parametrize("line", SECRETS)
def test_cutting_redacted_text_never_makes_a_finding(line):
    text, _ = redact(filled(line))

    assert not any(redact(shorten(text, limit))[1] for limit in range(len(text) + 1))


pieces = st.sampled_from([*map(filled, SECRETS), *HARMLESS, *"\"'\\=: \n@%&…", MARKER, "password"])


@given(st.lists(pieces, max_size=5).map("".join))
def test_redacted_text_holds_nothing_for_any_release(text):
    redacted, _ = redact(text)

    assert redact(redacted) == (redacted, ()) and baseline_families(redacted) == ()


def test_a_field_with_an_abbreviated_or_translated_name_is_redacted(pv):
    given = {"dbPw": PASSWORD, "Passwort": PASSWORD, "senha": "required", "row_key": KEY}

    event = pv.propose(text="The staging database is shared.", agent="builder", content=given)

    assert PASSWORD not in event.body and "required" in event.body and KEY in event.body
