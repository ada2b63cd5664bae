"""Removing and fusing: by command, in Python, and on the page."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

import httpx
from PIL import Image

import shr_tf
from benchmarks.floors import pillow_call, pillow_process, python_process
from benchmarks.inputs import Bench, link_copies
from benchmarks.measuring import SHR, SHR_FED, in_new_process, time_call, time_command
from benchmarks.table import Row
from shr_tf.images import read_rgb
from shr_tf.startup import start_keras_quietly
from shr_tf.synth import make_sample


def start(bench: Bench) -> Iterator[Row]:
    for command in (SHR, SHR_FED):
        cost = time_command(command, "--help")
        yield Row(f"`{command.name} --help`", "", cost, python_process("import typer.rich_utils"))


def remove(bench: Bench) -> Iterator[Row]:
    def command(source: Path, name: str, floor: float, *options: object) -> Row:
        output = bench.folder / f"removed{source.suffix}"
        cost = time_command(SHR, "remove", source, "-o", output, "--overwrite", *options)
        return Row(f"`shr remove{' --model FILE' if options else ''}`", name, cost, floor)

    square = bench.folder / "square.jpg"
    Image.fromarray(make_sample(0).glare).save(square, quality=95)
    jpegs = {name: scene.glare() for name, scene in bench.photos(0.26, 2.6).items()}
    for name, jpeg in {"512x512": square, **jpegs}.items():
        cost = time_call(shr_tf.remove, read_rgb(jpeg))
        yield Row("`shr_tf.remove`", f"{name} array", cost, pillow_call(jpeg))
    for name, scene in bench.photos(1.2, 12, 120).items():
        yield command(scene.glare(), f"{name} JPEG", pillow_process(scene.glare()))
    for name, scene in bench.photos(12, suffix=".png").items():
        yield command(scene.glare(), f"{name} PNG", pillow_process(scene.glare()))
    for name, scene in bench.photos(12).items():
        [count] = bench.counts(12)
        folder = link_copies([scene.glare()], bench.folder / "album", count)
        yield command(folder, f"{count} JPEGs of {name}", pillow_process(*folder.iterdir()))
        [file] = in_new_process(_save_default, bench.folder / "default.keras")
        yield command(scene.glare(), f"{name} JPEG", pillow_process(scene.glare()), "--model", file)


def _save_default(path: Path) -> Iterator[Path]:
    start_keras_quietly()
    shr_tf.models.load_model().save(path)
    yield path


def fuse(bench: Bench) -> Iterator[Row]:
    for name, scene in bench.photos(1.2, 12).items():
        shots, name = [scene.glare(), scene.other_shot()], f"2 JPEGs of {name}"
        yield Row("`shr_tf.fuse`", name, time_call(shr_tf.fuse, shots), pillow_call(*shots))
        cost = time_command(SHR, "fuse", *shots, "-o", bench.folder / "fused.jpg", "--overwrite")
        yield Row("`shr fuse`", name, cost, pillow_process(*shots))


def page(bench: Bench) -> Iterator[Row]:
    with subprocess.Popen([SHR, "app", "--port", "0"], stderr=subprocess.PIPE, text=True) as app:
        try:
            assert app.stderr
            [address] = re.findall(r"http://\S+", app.stderr.readline())
            with httpx.Client(base_url=f"{address}/gradio_api", trust_env=False, timeout=60) as web:
                for name, scene in bench.photos(1.2, 12).items():
                    cost = time_call(_drop, web, scene.glare(), ids=[app.pid])
                    yield Row("`shr app`", f"{name} JPEG", cost, pillow_call(scene.glare()))
        finally:
            app.terminate()


def _drop(web: httpx.Client, photo: Path) -> None:
    """What the browser does, from the upload until the results are ready."""
    [stored] = web.post("/upload", files={"files": (photo.name, photo.read_bytes())}).json()
    upload = {"path": stored, "meta": {"_type": "gradio.FileData"}}
    event = web.post("/call/clean", json={"data": [[upload]]}).json()["event_id"]
    if f"{photo.stem}-clean" not in (reply := web.get(f"/call/clean/{event}").text):
        raise RuntimeError(reply)
