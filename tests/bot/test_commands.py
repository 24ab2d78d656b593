"""`inkling bot`, `inkling chat`, and their settings."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from inkling_bot import running
from inkling_bot.settings import BotSettings
from inkling_cli.main import main
from tests import support
from tests.bot.mock_telegram import TOKEN


def test_the_terminal_holds_the_same_conversation_across_runs(library, photos, tmp_path):
    def chat(*lines):
        options = ["--data", library.resources.settings.data, "--save", tmp_path / "saved"]
        result = CliRunner().invoke(main, ["chat", *map(str, options)], input="\n".join(lines))
        assert result.exit_code == 0, result.output
        return result.output

    support.doodle().save(tmp_path / "my doodle.png")
    first = chat("a cat's whiskers", f"'{tmp_path}/my doodle.png' painting", "./lost.png")
    assert f"  1  {photos / support.CAT}" in first and "your painting" in first and "no file ./lost.png" in first
    chat("back", "send 1", "send 1")
    saved = {path.name: path.read_bytes() for path in (tmp_path / "saved").iterdir()}
    assert saved == dict.fromkeys(("1.jpg", "1 (2).jpg"), (photos / support.CAT).read_bytes())


def test_the_bot_runs_beside_another_process_and_stops_when_asked(library, telegram, telegram_user):
    variables = {f"INKLING_{name.upper()}": value for name, value in (telegram.settings | {"bot_allow": "7"}).items()}
    command = [sys.executable, "-m", "inkling_cli", "bot", "--data", library.resources.settings.data]
    with subprocess.Popen(command, env=os.environ | variables, stderr=subprocess.PIPE, text=True) as process:
        try:
            telegram_user.write("a cat")
            assert telegram_user.read().sheet
        finally:
            process.terminate()
        log = process.communicate()[1]
    assert process.returncode == 0 and "Listening on Telegram as @inkling_bot" in log and "Traceback" not in log


@pytest.mark.parametrize(
    ("variables", "fault"),
    [
        ({}, "no platform is set up"),
        ({"TELEGRAM_TOKEN": f"{TOKEN} "}, "BotFather"),
        ({"MATRIX_PASSWORD": TOKEN}, "INKLING_MATRIX_SERVER"),
        ({"BOT_ALLOW": "7, @name"}, "entry 2"),
        ({"BOT_ALLOW": "7="}, "entry 1"),
        ({"PAGE_URL": "photos.example"}, "must be a URL"),
        ({"TELEGRAM_TOKEN": TOKEN}, "[chat]"),
    ],
)
def test_a_fault_in_the_set_up_is_named_without_the_secret(variables, fault, tmp_path, monkeypatch):
    monkeypatch.setattr(running, "find_spec", lambda name: None)
    result = CliRunner().invoke(
        main, ["bot", "--data", str(tmp_path)], env={f"INKLING_{k}": v for k, v in variables.items()}
    )
    assert result.exit_code == 1 and fault in result.output and "mock-token" not in result.output


def test_the_allow_list_gives_each_person_collections():
    settings = BotSettings(bot_allow="12, @a=b:example.org:8448 = family + old scans,\n12=work")
    assert settings.allowed("home") == {"12": {"home", "work"}, "@a=b:example.org:8448": {"family", "old scans"}}


def test_every_setting_is_documented():
    page = (Path(__file__).parents[2] / "docs" / "chat.md").read_text()
    assert [name for name in BotSettings.model_fields if f"`INKLING_{name.upper()}`" not in page] == []
