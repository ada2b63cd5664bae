"""Bad input gives one line and a failing exit code."""

import subprocess
import sys

import pytest

from federated.cli import main as shr_fed
from shr_tf.cli.main import main as shr


@pytest.mark.parametrize(
    ("main", "arguments", "cause"),
    [
        (shr, "train gone --model attgan -o run", "gone"),
        (shr, "train empty --model attgan -o run", "found no pairs"),
        (shr, "train {documents} --model unet9 -o run", "unknown architecture"),
        (shr, "train {documents} --model attgan -o run --set width", "NAME=VALUE"),
        (shr, "train {documents} --model attgan -o run --learning-rate nan", "learning rate"),
        (shr, "remove gone.jpg -o out.jpg", "gone.jpg"),
        (shr, "remove {documents}/val/input -o out --model gone.keras", "gone.keras"),
        (shr, "synth -o out --count 1 --size 100000", "from 32 to 4096"),
        (shr_fed, "simulate empty --model attgan -o run", "found no pairs"),
        (shr_fed, "simulate {documents} --model attgan -o run", "more clients (10) than"),
    ],
)
def test_one_clear_line(main, arguments, cause, documents, tmp_path, monkeypatch, capfd):
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["shr", *arguments.format(documents=documents).split()])
    with pytest.raises(SystemExit) as exit_status:
        main()
    [line] = capfd.readouterr().err.splitlines()
    assert exit_status.value.code == 1
    assert cause in line
    assert [path.name for path in tmp_path.iterdir()] == ["empty"]


def test_the_commands_start_without_tensorflow():
    code = "import sys, federated.cli, shr_tf.cli.main\n"
    code += "print({'keras', 'tensorflow'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
