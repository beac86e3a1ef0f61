import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from earmark_models.cache import REVISIONS, ModelUnavailableError, default_cache_dir, model_folder, whisper_folder
from earmark_models.embedding import DEFAULT_MODEL
from earmark_models.reranker import DEFAULT_RERANKER
from support.sidecar import SPEECH_MODEL


def test_a_ready_ctranslate2_folder_is_used_as_it_is(tmp_path):
    converted = whisper_folder(SPEECH_MODEL, default_cache_dir())
    assert (converted / "model.bin").exists()
    assert whisper_folder(str(converted), tmp_path) == converted
    assert not list(tmp_path.iterdir())


def test_a_folder_that_is_no_whisper_model_is_refused_by_name_and_leaves_nothing_half_made(tmp_path):
    (tmp_path / "holiday-photos").mkdir()
    with pytest.raises(ModelUnavailableError, match=r"holiday-photos.*could not be converted"):
        whisper_folder(str(tmp_path / "holiday-photos"), tmp_path / "cache")
    assert not [path for path in (tmp_path / "cache").iterdir() if path.is_dir()]


@pytest.fixture
def asked_of_the_hub(monkeypatch):
    """The paths that the real client asks of a hub that has nothing."""
    paths = []

    class Empty(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Empty) as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("HF_TOKEN", "none")
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        yield paths
        hub.shutdown()


OWN_MODELS = (DEFAULT_MODEL, "openai/whisper-base", "openai/whisper-base.en")


@pytest.mark.parametrize(
    ("name", "revision"),
    [
        *((name, REVISIONS[name]) for name in OWN_MODELS),
        (DEFAULT_RERANKER, DEFAULT_RERANKER.partition("@")[2]),
        ("someone/model", "main"),
        (f"{DEFAULT_MODEL}@v2", "v2"),
    ],
)
def test_earmarks_own_models_are_pinned_and_a_named_one_is_as_named(asked_of_the_hub, tmp_path, name, revision):
    with pytest.raises(ModelUnavailableError):
        model_folder(name, ["config.json"], tmp_path)
    about_it = [path for path in asked_of_the_hub if f"/{name.partition('@')[0]}/" in path]
    assert about_it and all(f"/{revision}" in path for path in about_it)


def test_a_model_on_disk_is_not_fetched_again_whatever_its_revision(asked_of_the_hub, tmp_path):
    (folder := tmp_path / DEFAULT_MODEL.replace("/", "--")).mkdir()
    assert (model_folder(DEFAULT_MODEL, ["config.json"], tmp_path), asked_of_the_hub) == (folder, [])
