import pytest

from provalume.text.search.stems import stem
from tests.support import fail, succeed


def texts(pv, query, **options):
    return [result.text for result in pv.recall(query, **options)]


def remember(pv, *statements):
    for statement in statements:
        pv.record_fact(statement=statement)


@pytest.mark.parametrize(
    ("stored", "query"),
    [
        ("deadlock in db fixture teardown", "why do the tests hang in the db fixture"),
        ("Build with --no-cache", "--no-cache"),
        ("The parser is C++", "C++"),
        ("The client is C#", "c#"),
        ("See src/a.py:12", "src/a.py:12"),
        ("See src/a.py:12", "a.py"),
        ("See src\\a.py", "src/a.py"),
        ("You can't nest these", "can't"),
        ("You can’t nest these", "can't"),
        ("Run git gc weekly", "git gc"),
        ("Prefer command -v to which", "which"),
        ("parseConfigFile is slow", "config"),
        ("parseConfigFile is slow", "parse_config_file"),
        ("max_pool_size is 5", "pool"),
        ("max_pool_size is 5", "maxpoolsize"),
        ("HTTPServerError is retried", "http server"),
        ("tsc says TS2345", "2345"),
        ("rustc says error[E0308]", "e0308"),
        ("Oracle says ORA-00942", "ORA-00942"),
        ("Migrations run first", "migrating"),
        ("The café menu", "CAFE"),
        ("The cafe menu", "cafe\u0301"),
        ("Die Straße nach Łódź", "lodz"),
        ("Die Straße nach Łódź", "STRASSE"),
        ("Ｒｅｄｉｓ is wide", "redis"),
        ("Сборка падает", "сборка"),
        ("Ο κόμβος έπεσε", "ΚΟΜΒΟΣ"),
        ("数据库迁移失败", "迁移"),
        ("数据库迁移失败", "库"),
        ("数据库迁移失败", "为什么迁移会失败"),
        ("升级redis之后失败", "redis"),
        ("ビルドキャッシュが壊れた", "キャッシュ"),
        ("데이터베이스가 느립니다", "데이터베이스"),
        ("ฐานข้อมูลล้มเหลว", "ข้อมูล"),
        ("डेटाबेस धीमा है।", "है"),
        ("فَشِلَ البناء", "فشل"),
        ("הַבְּנִיָּה נכשלה", "הבניה"),
    ],
)
def test_plain_words_and_identifiers_are_found(pv, stored, query):
    remember(pv, "Something else entirely, in plain C.", stored)

    assert texts(pv, query)[0] == stored


@pytest.mark.parametrize(
    ("whole", "scattered"),
    [
        ("--no-cache", "No cache"),
        ("src/a.py:12", "src/b.py:12 and a.py"),
        ("src/a.py", "src/b.py, lib/a.py"),
        ("snake_case", "Case: snake"),
        ("camelCase", "Case: camel"),
        ("C++", "C"),
        ("ORA-00942", "ORA-00600 at 00942"),
    ],
)
def test_a_whole_identifier_comes_before_its_parts(pv, whole, scattered):
    remember(pv, f"Mind {whole} here", f"Mind {scattered}")

    assert texts(pv, whole)[0] == f"Mind {whole} here"


@pytest.mark.parametrize(
    "forms",
    [
        "cache caches cached caching",
        "retry retries retried retrying",
        "fail fails failed failing failure failures",
        "run runs running",
        "use uses used using",
        "fix fixes fixed",
        "class classes",
        "hope hoped hoping",
        "add added adding",
        "configure configured configuration",
        "connect connection connections",
        "dependency dependencies",
        "install installed installing installation",
        "validate validation",
    ],
)
def test_the_forms_of_a_word_meet(forms):
    assert len({stem(word) for word in forms.split()}) == 1


@pytest.mark.parametrize("pair", ["note not", "plane plan", "string str", "redis red", "need ne"])
def test_different_words_stay_apart(pair):
    assert len({stem(word) for word in pair.split()}) == 2


@pytest.mark.parametrize(
    "query",
    [
        *('"', "'", "NOT", "a AND (", "terms:x*", "\x00", "\ud800", "*", "#", "$", "?landed", "%"),
        "what is the weather",
        "what is the best way to cook rice",
        "how do I make a good pizza",
        "why do the tests hang",
        "今天天气怎么样",
        "明日は雨ですか",
        " ".join(f"word{n}" for n in range(500)),
    ],
    ids=lambda it: ascii(it[:30]),
)
def test_an_unrelated_or_syntactic_query_finds_nothing(pv, query):
    remember(pv, "What the cart does is round.", "The only way to make a release is to tag it.")
    remember(pv, "Tests live beside the code.", "迁移怎么回滚", "これはキャッシュです")

    assert texts(pv, query) == []


def test_an_empty_query_lists_what_is_known(pv):
    remember(pv, "Carts expire.")

    assert texts(pv, "") == texts(pv, " ") == ["Carts expire."]


def test_no_word_is_required(pv):
    remember(pv, "Redis holds sessions.", "Carts expire.", "The tests run in a new way.")

    assert len(texts(pv, "do carts or redis matter to the zebra")) == 2
    assert texts(pv, "tests") == texts(pv, "run tests quickly") == ["The tests run in a new way."]


@pytest.mark.parametrize("query", ['"connection refused"', "why “Connections refusing”?"])
def test_a_quoted_phrase_comes_first_and_hides_nothing(pv, query):
    apart = "Refused: connection"
    together = "On Mondays, after the nightly job has run.\nThe database says: connection refused."
    remember(pv, apart, together, "Carts expire.")

    assert texts(pv, "connection refused") == [apart, together]
    assert texts(pv, query) == [together, apart]


@pytest.mark.parametrize(
    ("stored", "phrase"),
    [
        ("Leave the lock file as it is.", "as it is"),
        ("Set max_pool_size first.", "pool size first"),
        ("数据库迁移失败", "库迁移"),
    ],
)
def test_a_phrase_is_found_among_any_words(pv, stored, phrase):
    remember(pv, stored, "It is as first size pool.")

    (best, *_) = pv.recall(f'"{phrase}"')
    assert best.text == stored and f'"{phrase}"' in best.explanation.reasons[0]


@pytest.mark.parametrize("query", ['"redis" sessions', 'redis "sessions', '"sessions redis"'])
def test_quotes_that_make_no_phrase_of_any_memory_change_nothing(pv, query):
    remember(pv, "Redis holds sessions.", "Sessions expire.", "Redis is on port 6379.")

    quoted, plain = pv.recall(query), pv.recall("redis sessions")
    assert [(it.text, it.score) for it in quoted] == [(it.text, it.score) for it in plain]


def test_a_word_that_most_memories_have_is_no_match_by_itself(pv):
    remember(pv, *(f"Acme part {n} is blue." for n in range(60)))

    assert texts(pv, "acme holiday calendar") == []
    assert len(texts(pv, "acme")) == 10


def test_one_widespread_word_is_no_answer_beside_a_far_better_one(pv):
    remember(
        pv, *(f"{area} part {n} is blue." for area in ("Cart", "Till", "Mail") for n in range(50))
    )
    remember(pv, "The cart rounds down.", "Invoices round up.")

    assert texts(pv, "cart rounding") == ["The cart rounds down.", "Invoices round up."]
    assert len(texts(pv, "cart zebra")) == 10


def test_a_failure_is_found_by_the_work_that_met_it_or_ended_it(repo, tracked):
    repo.switch("feature/gift-vouchers", create=True)
    repo.write({"loyalty/points.py": "rate = 1\n"})
    failure = fail(tracked, "make", "Error: exit 3 from the linker", task_id="SHOP-4711")
    repo.write({"ledger/rounding.py": "places = 2\n"})
    succeed(tracked, "make")

    for query in ("gift vouchers", "loyalty points", "points.py", "SHOP-4711", "rounding"):
        found = tracked.recall(query, memory_types=["gotcha"])
        assert [it.memory_id for it in found] == [failure.event_id], query
