import os
import re
import tomllib
from pathlib import Path

import pytest

from earmark import EarmarkError
from earmark.settings import Settings, load_settings

EXAMPLE = Path(__file__).parents[2] / "configs/earmark.toml"


@pytest.fixture
def config(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("EARMARK_")]:
        monkeypatch.delenv(name)

    def write(text, encoding="utf-8"):
        (tmp_path / "earmark.toml").write_text(text, encoding)
        return tmp_path / "earmark.toml"

    return write


def leaves(table):
    return {
        leaf for key, value in table.items() for leaf in (leaves(value) if value and isinstance(value, dict) else [key])
    }


def test_the_example_names_every_setting_and_shows_the_true_defaults(config):
    uncommented = re.sub(r"(?m)^# (?=\w+ = )", "", EXAMPLE.read_text())
    assert len(leaves(tomllib.loads(uncommented))) > 15
    assert load_settings(config(uncommented)) == Settings()
    assert [name for name in leaves(Settings().model_dump()) if not re.search(rf"\b{name}\b", uncommented)] == []


def test_a_flag_beats_the_environment_which_beats_the_file(config, monkeypatch):
    path = config('port = 1\nhost = "file"\nlanguage = "es-MX"\n[speech]\nthreads = 3\nlanes = 3\r\n', "utf-8-sig")
    for name, value in {"PORT": "2", "HOST": "environment", "SPEECH__LANES": "4"}.items():
        monkeypatch.setenv(f"EARMARK_{name}", value)
    settings = load_settings(path, port=3, host=None)
    assert (settings.port, settings.host, settings.language) == (3, "environment", "es")
    assert (settings.speech.threads, settings.speech.lanes) == (3, 4)


def test_a_tenant_overrides_only_what_it_names(config):
    settings = load_settings(config('[identity]\nphone_region = "GB"\n[tenants.clinic.identity]\nhold_s = 5'))
    clinic, bank = settings.policy_of("clinic").identity, settings.policy_of("bank").identity
    assert (clinic.phone_region, clinic.hold_s, bank.hold_s) == ("GB", 5, 3600)


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        ("prot = 1", "utf-8", "prot: this is not a known field"),
        ("[speech]\nthreads = 0", "utf-8", "speech.threads"),
        ("\nport = ", "utf-8", "line 2|end of document"),
        ('host = ""', "utf-8", "host"),
        ('data_dir = "C:\\temp\\new"', "utf-8", "single quotes"),
        ('[identity]\nphone_region = "UK"', "utf-8", "such as US or GB"),
        ("[tenants.Acme]", "utf-8", "tenants.Acme"),
        ("port = 1", "utf-16", "Save it as UTF-8"),
        ('master_key = "hunter2"', "utf-8", "master_key.*64 hexadecimal"),
    ],
)
def test_bad_settings_are_named(config, text, encoding, cause):
    with pytest.raises(EarmarkError, match=cause) as refused:
        load_settings(config(text, encoding))
    assert "earmark.toml" in str(refused.value)
    assert "hunter2" not in str(refused.value)
