"""Settings, from `INKLING_*` variables and the command line. docs/deployment.md lists them."""

from pathlib import Path
from typing import Annotated, Literal

import platformdirs
from pydantic import AfterValidator, Field, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from inkling.messages import DEFAULT_COLLECTION, Name
from inkling_vision.capacity import count_cpus

Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="INKLING_", env_ignore_empty=True, frozen=True)

    data: Folder = Field(default_factory=lambda: platformdirs.user_data_path("inkling"))
    cache: Folder = Field(default_factory=lambda: platformdirs.user_cache_path("inkling"))
    collection: Name = DEFAULT_COLLECTION
    model: str = "google/siglip2-base-patch16-224"
    ocr_models: Folder | None = None
    face_models: Folder | None = None
    speech_model: str = "openai/whisper-base"
    speech_language: str = "en"
    openverse_client_id: str | None = None
    openverse_client_secret: str | None = Field(default=None, repr=False)
    database: str | None = Field(default=None, repr=False)
    broker: str | None = Field(default=None, repr=False)
    queue_prefix: Name = "inkling"
    shards: int = Field(default=1, ge=1, le=256)
    threads: int = Field(default_factory=count_cpus, ge=1)
    compile_ahead: bool = True
    stage_cache_mb: int | None = Field(default=None, ge=1)
    rescan_seconds: float = Field(default=900, gt=0)
    log_format: Literal["text", "json"] = "text"
    log_level: Literal["debug", "info", "warning", "error"] = "warning"

    @property
    def added(self) -> Path:
        """Where the indexer keeps the files that other programs send."""
        return (self.data / "added").resolve()

    @field_validator("broker")
    @classmethod
    def _is_amqp(cls, url: str | None) -> str | None:
        if url and not url.startswith(("amqp://", "amqps://")):
            raise ValueError("must be a URL such as amqp://user:password@host:5672/")
        return url

    @field_validator("database")
    @classmethod
    def _is_supported(cls, url: str | None) -> str | None:
        if url and not url.startswith(("postgres", "sqlite:///")):
            raise ValueError("must be a URL such as postgresql://user:password@host/inkling")
        return url
