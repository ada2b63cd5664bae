"""Serving the page to this computer alone, and leaving nothing behind."""

import os
import signal
import socket
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gradio as gr
import uvicorn
from fastapi import FastAPI
from starlette.middleware.trustedhost import TrustedHostMiddleware

from shr_tf.errors import ShrError
from shr_tf.terminal import say
from shr_tf.web.page import MAX_UPLOAD_MB, STYLE, build_page

HOST = "127.0.0.1"
HEADERS = [
    # The browser then loads nothing from elsewhere, whatever a later Gradio asks of it,
    ("Content-Security-Policy", "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"),
    ("Cache-Control", "no-store"),  # and keeps no photo on disk.
]


def serve(model: str, port: int) -> None:
    """Run until stopped. This takes over the process, whose connections it forbids for good."""
    with _listen(port) as listener, TemporaryDirectory(prefix="shr-app-") as folder:
        os.environ.update(GRADIO_TEMP_DIR=folder, GRADIO_ANALYTICS_ENABLED="False")
        sys.addaudithook(refuse_outside_requests)
        server = uvicorn.Server(
            uvicorn.Config(
                _application(model, Path(folder)),
                headers=HEADERS,
                log_level="critical",
                timeout_graceful_shutdown=1,  # An open page never hangs up by itself.
            )
        )
        # By default, a `kill` or a closed terminal would end the process with the folder in place.
        for stop in signal.Signals:
            if stop.name in ("SIGINT", "SIGTERM", "SIGHUP"):
                signal.signal(stop, server.handle_exit)
        say(f"open http://{HOST}:{listener.getsockname()[1]} in a browser; Ctrl+C stops it")
        server.run([listener])


def refuse_outside_requests(event: str, arguments: tuple[Any, ...]) -> None:
    """An audit hook. Gradio has no switch for its habit of downloading an input that is a URL."""
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect":
        host = arguments[1][0]
    else:
        return
    if host != HOST:
        raise PermissionError(f"shr app makes no outside requests, and refused one to {host}")


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise ShrError(
            f"cannot listen on port {port} ({reason}): choose one with --port"
        ) from error


def _application(model: str, folder: Path) -> FastAPI:
    application = FastAPI(openapi_url=None)
    # Another site could otherwise reach the page by pointing its own name at this address.
    application.add_middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"])
    return gr.mount_gradio_app(
        application,
        build_page(model, folder),
        path="/",
        server_name=HOST,
        max_file_size=f"{MAX_UPLOAD_MB}mb",
        theme=gr.themes.Base(font=["system-ui", "sans-serif"]),
        css=STYLE,
        footer_links=[],
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        mcp_server=False,
    )
