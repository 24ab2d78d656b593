"""scripts/create-venv, with a PATH that holds only what each test puts there."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.system.cluster import ROOT


@pytest.fixture
def run_script(tmp_path):
    (checkout := tmp_path / "checkout").mkdir()
    shutil.copy(ROOT / ".python-version", checkout)
    (tmp_path / "bin").mkdir()
    for program in ("cat", "mkdir", "rm"):
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))
    (tmp_path / "bin" / "python3").write_text("#!/bin/sh\nexit 1\n")  # fails the version check, and has no venv module
    (tmp_path / "bin" / "python3").chmod(0o755)

    def run(variables):
        variables = variables | {"PATH": str(tmp_path / "bin"), "HOME": str(tmp_path), "PYTHON": ""}
        return subprocess.run(
            [ROOT / "scripts/create-venv"], cwd=checkout, env=variables, capture_output=True, text=True
        )

    return run


def test_a_versioned_interpreter_replaces_an_old_environment(run_script, tmp_path):
    (tmp_path / "bin" / f"python{sys.version_info.major}.{sys.version_info.minor}").symlink_to(sys._base_executable)
    (old_file := tmp_path / "checkout" / ".venv" / "product").parent.mkdir()
    old_file.touch()
    assert run_script(dict(os.environ)).returncode == 0
    version = subprocess.check_output([old_file.parent / "bin" / "python", "--version"], text=True)
    assert (version.split()[1], old_file.exists()) == (sys.version.split()[0], False)
    assert (old_file.parent / "bin" / "uv").exists()


def test_without_any_source_of_python_one_line_says_what_to_install(run_script):
    result = run_script({})
    [line] = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (1, "")
    assert line.startswith(f"Install Python {(ROOT / '.python-version').read_text().strip()} ")
