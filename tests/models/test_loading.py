import json
import zipfile

import keras
import pytest

from shr_tf.errors import ShrError
from shr_tf.models import create_model, load_model
from tests.tiny import Tiny


def with_config(source, destination, **changes):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(destination, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "config.json":
                saved = json.loads(content)
                saved["config"].update(changes)
                content = json.dumps(saved)
            new.writestr(name, content)
    return destination


@pytest.fixture
def saved(tmp_path):
    Tiny().save(tmp_path / "tiny.keras")
    return tmp_path / "tiny.keras"


def test_a_missing_or_truncated_file_is_named(saved):
    with pytest.raises(ShrError, match=r"no such model file.*gone\.keras"):
        load_model(saved.with_name("gone.keras"))
    saved.write_bytes(saved.read_bytes()[:500])
    with pytest.raises(ShrError, match=r"tiny\.keras is not a readable"):
        load_model(saved)


def test_code_in_a_file_is_not_run(tmp_path):
    marker = str(tmp_path / "ran")
    layer = keras.layers.Lambda(lambda x: (open(marker, "w").close(), x)[1])  # noqa: PTH123
    keras.Sequential([keras.Input((1,)), layer]).save(tmp_path / "foreign.keras")
    (tmp_path / "ran").unlink()
    with pytest.raises(ShrError, match="holds a Sequential"):
        load_model(tmp_path / "foreign.keras")
    assert not (tmp_path / "ran").exists()


def test_a_newer_format_is_refused(saved):
    with pytest.raises(ShrError, match="needs a newer shr-tf"):
        load_model(with_config(saved, saved.with_name("new.keras"), format_version=99))


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("resnet", {}, "unknown architecture 'resnet'"),
        ("attgan", {"depth": 2}, "no option 'depth'"),
        ("attgan", {"attention": "no"}, "attention cannot be 'no'"),
        ("compact", {"width": 0}, "width cannot be 0"),
    ],
)
def test_bad_options_are_named(name, options, cause):
    with pytest.raises(ShrError, match=cause):
        create_model(name, **options)
