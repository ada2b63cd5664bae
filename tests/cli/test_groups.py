from typing import Annotated

import typer
from typer.testing import CliRunner

from shr_tf.cli.groups import with_groups


def test_a_command_takes_a_groups_options_and_gets_its_result():
    def area(width: Annotated[int, typer.Option(min=1)], height: int = 2):
        return width * height

    @with_groups(size=area)
    def describe(name: str, size: int, unit: str = "m"):
        print(name, size, unit)

    app = typer.Typer()
    app.command()(describe)
    assert CliRunner().invoke(app, "hall --width 3").output == "hall 6 m\n"
    assert CliRunner().invoke(app, "hall --width 3 --height 5 --unit ft").output == "hall 15 ft\n"
    assert CliRunner().invoke(app, "hall --width 0").exit_code == 2
