import socket

import pytest

from tests.evaluation.lpips_files import build_lpips_weights
from tests.evaluation.ocr_models import build_ocr_models


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    """Fail a test that looks for any host, even if a library swallows the refusal."""
    attempts = []

    def refuse(*arguments, **_):
        attempts.append(arguments)
        raise OSError("tests are offline")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    yield
    assert not attempts


@pytest.fixture(scope="session")
def ocr_models(tmp_path_factory):
    return build_ocr_models(tmp_path_factory.mktemp("ocr"))


@pytest.fixture(scope="session")
def alex_weights(tmp_path_factory):
    return build_lpips_weights(tmp_path_factory.mktemp("lpips"), "alex")
