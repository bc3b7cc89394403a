import logging
import os

import pytest

# Before any framework is imported. No test may trace, report or look anything up.
os.environ.update(
    OPENAI_AGENTS_DISABLE_TRACING="1",
    LANGSMITH_TRACING="false",
    LANGCHAIN_TRACING_V2="false",
    OTEL_SDK_DISABLED="true",
    HF_HUB_OFFLINE="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    PYDANTIC_AI_NO_BANNER="1",
    PYDANTIC_AI_NO_VERSION_CHECK="1",
    DO_NOT_TRACK="1",
)


@pytest.fixture
def shop(repo, caplog, request):
    """A project whose tests need a file. The test fails if the memory logs a problem."""
    from tests.frameworks.shop import FILES

    repo.commit(FILES)
    yield repo
    problems = [it for it in caplog.get_records("call") if it.name == "provalume"]
    if "broken" not in request.node.name:
        assert [it.getMessage() for it in problems if it.levelno >= logging.WARNING] == []
