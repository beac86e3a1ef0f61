"""Settings. A flag beats the environment, which beats the TOML file."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from platformdirs import user_cache_path
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    HttpUrl,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsError

from earmark.discovery import DEFAULT_PORT, default_data_dir, default_key_dir
from earmark.errors import EarmarkError
from earmark.wire.base import Language, explain
from earmark.wire.keys import Tenant


def _folder(path: Path) -> Path:
    if not str(path).isprintable():
        raise ValueError("it holds a control character; in TOML, put a path with backslashes in single quotes")
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path's own raises for an unknown user


def _region(code: str) -> str:
    from phonenumbers import SUPPORTED_REGIONS

    if code not in SUPPORTED_REGIONS:
        raise ValueError("give an ISO 3166 country code, such as US or GB")
    return code


def _one_ascii_word(key: SecretStr) -> SecretStr:
    if not all("!" <= character <= "~" for character in key.get_secret_value()):
        raise ValueError("it must be ASCII, with no spaces or line breaks")
    return key


HeaderSecret = Annotated[SecretStr, AfterValidator(_one_ascii_word)]
Folder = Annotated[Path, AfterValidator(_folder)]
Host = Annotated[str, Field(min_length=1)]  # an empty one would mean every interface


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Speech(Section):
    enabled: bool = True
    model: str | None = None  # Whisper base, in its English-only form if that is the language
    device: Literal["cpu", "cuda", "auto"] = "cpu"
    threads: int = Field(default=2, ge=1, le=256)
    lanes: int | None = Field(default=None, ge=1, le=256)  # one for each core
    end_of_turn_ms: int = Field(default=900, ge=400, le=5000)


class Embedding(Section):
    model: str = "Xenova/all-MiniLM-L6-v2"


class Llm(Section):
    """Off unless it has both a url and a model."""

    url: HttpUrl | None = None
    model: str | None = None
    api_key: HeaderSecret | None = None
    requests_per_minute: float = Field(default=60, gt=0)
    timeout_s: float = Field(default=60, gt=0)


class Limits(Section):
    calls: int = Field(default=500, ge=1)
    audio_calls_per_lane: int | None = Field(default=None, ge=1)  # as measured
    backlog_s: float = Field(default=3, gt=0)
    drain_s: float = Field(default=0, ge=0)
    call_hours: float = Field(default=12, gt=0)
    silent_s: float = Field(default=3600, gt=0)
    body_mb: int = Field(default=8, ge=1)
    body_s: float = Field(default=30, gt=0)
    requests_per_second: int = Field(default=1000, ge=1)
    cache_mb: int = Field(default=256, ge=1)


class Identity(Section):
    trust_caller_id: bool = False
    phone_region: Annotated[str, AfterValidator(_region)] = "US"
    hold_s: float = Field(default=3600, ge=0)


class Redaction(Section):
    categories: list[str] | None = None  # all of them
    custom: dict[str, str] = {}
    store_uncovered_languages: bool = False


class OwnRelation(Section):
    examples: tuple[str, ...] = Field(min_length=1)
    group: str = Field(default="other", alias="schema")
    many: bool = False
    critical: bool = False
    text: str = ""


class Noise(Section):
    epsilon: float | None = Field(default=None, gt=0)  # off
    delta: float = Field(default=1e-5, gt=0, lt=1)


class Retention(Section):
    days: float | None = Field(default=None, gt=0, le=100_000)  # unlimited
    keep_critical: bool = True
    retired_days: float | None = Field(default=None, ge=0, le=100_000)


class Upkeep(Section):
    sleep_hours: float = Field(default=24, ge=0)  # 0 for only on request
    scrub_s: float = Field(default=600, gt=0)


class Feed(Section):
    most_events: int = Field(default=100_000, ge=1)  # for each tenant
    keep_days: int = Field(default=7, ge=1, le=3650)
    private_hosts: list[str] = []
    ca_file: Folder | None = None


class Tracing(Section):
    url: HttpUrl | None = None  # off


class Fleet(Section):
    """Off without a postgres_url."""

    postgres_url: SecretStr | None = None
    qdrant_url: HttpUrl | None = None
    qdrant_api_key: HeaderSecret | None = None
    qdrant_ca_file: Folder | None = None
    own_url: HttpUrl | None = None
    lease_s: float = Field(default=10, ge=2)

    @model_validator(mode="after")
    def _has_a_ledger(self) -> Self:
        if self.qdrant_url and not self.postgres_url:
            raise ValueError("qdrant_url needs postgres_url")
        return self


class Telephony(Section):
    """For `earmark phone`. A carrier without its secret is off."""

    host: Host = "127.0.0.1"
    port: int = Field(default=8571, ge=0, le=65535)
    audiosocket_host: Host = "127.0.0.1"  # apart from `host`, since AudioSocket is not encrypted
    audiosocket_port: int = Field(default=8572, ge=0, le=65535)
    twilio_url: str | None = Field(default=None, pattern=r"^wss?://[^?#\s]+$")  # as in the TwiML: Twilio signs it
    twilio_auth_token: SecretStr | None = Field(default=None, min_length=32)
    telnyx_secret: SecretStr | None = Field(default=None, min_length=32)
    vonage_signature_secret: SecretStr | None = Field(default=None, min_length=32)
    asterisk_secret: SecretStr | None = Field(default=None, min_length=32)


class Gateway(Section):
    """For `earmark gateway`. A platform without its secret is off, and so is the proxy without an llm_url."""

    host: Host = "127.0.0.1"
    port: int = Field(default=8573, ge=0, le=65535)
    key: HeaderSecret | None = Field(default=None, min_length=32)
    vapi_secret: HeaderSecret | None = Field(default=None, min_length=32)
    retell_api_key: HeaderSecret | None = Field(default=None, min_length=16)
    retell_url: HttpUrl = HttpUrl("https://api.retellai.com")
    elevenlabs_secret: HeaderSecret | None = Field(default=None, min_length=16)
    llm_url: HttpUrl | None = None
    llm_api_key: HeaderSecret | None = None
    timezone: ZoneInfo = ZoneInfo("UTC")
    deadline_s: float = Field(default=0.2, gt=0)
    settle_s: float = Field(default=30, ge=0)

    @model_validator(mode="after")
    def _is_not_open_to_all(self) -> Self:
        if (self.llm_url or self.elevenlabs_secret) and not self.key:
            raise ValueError("llm_url and elevenlabs_secret need a key, such as `openssl rand -hex 32` prints")
        return self


class Policy(Section):
    """What a tenant may have its own way."""

    identity: Identity = Identity()
    redaction: Redaction = Redaction()
    relations: dict[str, OwnRelation] = {}
    noise: Noise = Noise()
    retention: Retention = Retention()


class Settings(Policy):
    data_dir: Folder = Field(default_factory=default_data_dir)
    key_dir: Folder = Field(default_factory=default_key_dir)
    model_dir: Folder = Field(default_factory=lambda: user_cache_path("earmark") / "models")
    host: Host = "127.0.0.1"
    port: int = Field(DEFAULT_PORT, ge=0, le=65535)
    api_key: SecretStr | None = None
    master_key: SecretStr | None = None
    workers: int | None = Field(default=None, ge=1, le=64)  # one for each core
    language: Language = "en"
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["text", "json"] = "text"
    speech: Speech = Speech()
    embedding: Embedding = Embedding()
    llm: Llm = Llm()
    limits: Limits = Limits()
    upkeep: Upkeep = Upkeep()
    feed: Feed = Feed()
    tracing: Tracing = Tracing()
    fleet: Fleet = Fleet()
    telephony: Telephony = Telephony()
    gateway: Gateway = Gateway()
    tenants: dict[Tenant, Policy] = {}

    @field_validator("api_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        text = key.get_secret_value().strip() if key else ""  # one read from a file often ends in a newline
        if not (text.isascii() and text.isprintable()):
            raise ValueError("it must be printable ASCII")
        return SecretStr(text) if text else None

    @field_validator("master_key")
    @classmethod
    def _is_256_bits(cls, key: SecretStr | None) -> SecretStr | None:
        if key and (len(key) != 64 or key.get_secret_value().strip("0123456789abcdefABCDEF")):
            raise ValueError("it must be 64 hexadecimal digits, such as `openssl rand -hex 32` prints")
        return key

    @model_validator(mode="after")
    def _a_fleet_shares_its_keys(self) -> Self:
        if self.fleet.postgres_url and not (self.master_key and self.api_key):
            raise ValueError("fleet.postgres_url needs master_key and api_key, the same on every sidecar")
        return self

    def policy_of(self, tenant: str) -> Policy:
        own = self.tenants.get(tenant, Policy()).model_dump(exclude_unset=True, by_alias=True)
        return Policy.model_validate(_merge(self.model_dump(include=set(Policy.model_fields), by_alias=True), own))


class _Environment(BaseSettings, Settings):
    model_config = {"env_prefix": "EARMARK_", "env_nested_delimiter": "__", "env_ignore_empty": True}


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """`config` defaults to EARMARK_CONFIG. A flag that is None was not given."""
    path = config or os.environ.get("EARMARK_CONFIG")
    try:
        from_file = tomllib.loads(Path(path).read_text(encoding="utf-8-sig")) if path else {}
    except UnicodeDecodeError:
        raise EarmarkError("bad_settings", f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise EarmarkError("bad_settings", f"Cannot read the settings in {path}: {error}") from None
    try:
        given = {name: value for name, value in flags.items() if value is not None}
        return Settings.model_validate(_merge(_merge(from_file, EnvSettingsSource(_Environment)()), given))
    except SettingsError as error:
        raise EarmarkError("bad_settings", f"Bad EARMARK_ variable: {error}. Lists and tables are JSON.") from None
    except ValidationError as error:
        where = f"in {path} or the environment" if path else "in the environment or the flags"
        raise EarmarkError("bad_settings", f"Bad settings {where}: {explain(error.errors())}") from None


def _merge(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    both = {key for key in over if isinstance(over[key], dict) and isinstance(base.get(key), dict)}
    return base | over | {key: _merge(base[key], over[key]) for key in both}
