import keras
import pytest

from tests.tiny import Tiny


@pytest.fixture(scope="package")
def tiny_model():
    keras.utils.set_random_seed(0)
    return Tiny()
