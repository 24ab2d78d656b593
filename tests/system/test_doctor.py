import pytest
from click.testing import CliRunner

from inkling_cli.main import main
from inkling_runtime.wiring import service_names


@pytest.fixture
def run_doctor(model, tmp_path):
    def run(**variables):
        result = CliRunner(env=variables).invoke(main, ["doctor", "--data", str(tmp_path / "data")])
        return result.exit_code, dict(line.split(maxsplit=1) for line in result.stdout.splitlines())

    return run


def test_every_service_succeeds_and_the_library_stays_empty(run_doctor, tmp_path):
    assert run_doctor() == (0, dict.fromkeys(set(service_names()) - {"gateway"}, "ok"))
    listed = CliRunner().invoke(main, ["search", "--filter", "rating:>=0", "--json", "--data", str(tmp_path / "data")])
    assert '"total":0' in listed.stdout.replace(" ", "")


def test_a_service_that_loads_but_cannot_answer_is_reported(run_doctor, monkeypatch):
    def raise_type_error(*_arguments, **_options):
        raise TypeError("an incompatible release of av")

    monkeypatch.setattr("av.open", raise_type_error)
    exit_code, lines = run_doctor()
    assert (exit_code, [name for name, line in lines.items() if line != "ok"]) == (1, ["speech"])


def test_a_missing_model_is_reported_for_the_modes_that_need_it(run_doctor, tmp_path):
    exit_code, lines = run_doctor(INKLING_MODEL=str(tmp_path / "absent"))
    assert (exit_code, "absent does not exist" in lines["example"], lines["color"]) == (1, True, "ok")
