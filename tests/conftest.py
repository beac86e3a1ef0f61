from uuid import uuid4

import pytest

from earmark.attach.livekit.exiting import exit_after_livekit
from earmark_models.analyser import OnnxAnalyser
from earmark_models.cache import default_cache_dir
from earmark_models.embedding import DEFAULT_MODEL, OnnxEmbedder
from earmark_models.mood import MoodHeads
from earmark_pipelines.factual import Extractor, load_relations
from earmark_pipelines.intake.intake import Intake
from earmark_pipelines.persona.senses import MoodReader
from earmark_pipelines.redaction import Redactor
from support.postgres import ledger_url, postgres_url  # noqa: F401
from support.sidecar import SidecarProcess

exit_after_livekit()


@pytest.fixture(scope="session", autouse=True)
def _own_configuration_folder(tmp_path_factory):
    """So that no test, and no process that one starts, leaves a key among the user's own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("configuration")))
        patch.delenv("EARMARK_KEY_DIR", raising=False)
        yield


@pytest.fixture(scope="session")
def embedder():
    return OnnxEmbedder(DEFAULT_MODEL, default_cache_dir())


@pytest.fixture(scope="session")
def analyser():
    return OnnxAnalyser()


@pytest.fixture(scope="session")
def intake(analyser, embedder):
    return Intake(
        Redactor(),
        embedder,
        Extractor(analyser, embedder, load_relations()),
        moods=MoodReader(embedder, MoodHeads()),
    )


@pytest.fixture(scope="session")
def sidecar(tmp_path_factory):
    """One real sidecar with every model and two workers, shared by all tests. A test that stops one starts its own."""
    with SidecarProcess(tmp_path_factory.mktemp("sidecar"), speech=True, EARMARK_WORKERS="2") as running:
        yield running


@pytest.fixture
def client(sidecar):
    with sidecar.client() as client:
        yield client


@pytest.fixture
def caller():
    """A caller that no other test knows."""
    return f"caller-{uuid4().hex}"
