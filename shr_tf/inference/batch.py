"""Files through a cleaner, several at a time, in bounded memory."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path

from shr_tf.errors import EXPECTED, reason_for
from shr_tf.images import Photo, read_pages, read_photo, write_pages, write_photo
from shr_tf.images.pixels import same_pixels
from shr_tf.images.writing import copy_photo
from shr_tf.inference.cleaner import Cleaner, load_cleaner
from shr_tf.inference.planning import Job
from shr_tf.inference.report import GlareReport

# Decoders, encoders and the network all release the GIL, so threads keep the cores busy.
WORKERS = min(os.process_cpu_count() or 1, 8)
# Photos are worked on together only while their pixels sum to less. A larger one runs alone.
PIXEL_BUDGET = 60_000_000


@dataclass
class Outcome:
    job: Job
    written: bool = False
    """False if the output was there already, or on an error."""
    error: str | None = None
    dropped: list[str] = field(default_factory=list)
    """What the output could not hold."""
    reports: list[GlareReport] = field(default_factory=list)
    """One for each page, if reports are wanted."""


def clean_files(
    jobs: Sequence[Job],
    model: str | Path = "default",
    *,
    overwrite: bool = False,
    reports: bool = False,
) -> Iterator[Outcome]:
    """Yield each job's outcome as it ends. A bad file fails alone; a bad model raises."""
    if not jobs:
        return
    cleaner: Future[Cleaner] = Future()
    running: dict[Future[Outcome], int] = {}

    def collect() -> Iterator[Outcome]:
        # The model loads only now, so that the first photos are decoded meanwhile.
        if not cleaner.done():
            cleaner.set_result(load_cleaner(model))
        for ended in wait(running, return_when=FIRST_COMPLETED).done:
            del running[ended]
            yield ended.result()

    with ThreadPoolExecutor(WORKERS) as pool:
        try:
            for job in jobs:
                while running and (
                    len(running) >= WORKERS
                    or sum(running.values()) + job.pixel_count > PIXEL_BUDGET
                ):
                    yield from collect()
                task = _Task(Outcome(job), cleaner, overwrite, reports)
                running[pool.submit(task.run)] = job.pixel_count
            while running:
                yield from collect()
        finally:
            cleaner.cancel()  # Releases the workers, if it never loaded.


@dataclass(frozen=True)
class _Task:
    """One file's way from its source to its output, masks and reports."""

    outcome: Outcome
    cleaner: Future[Cleaner]
    overwrite: bool
    wants_reports: bool

    def run(self) -> Outcome:
        outcome, job = self.outcome, self.outcome.job
        try:
            if self._is_due(job.output):
                self._write(job)
                outcome.written = True
            elif self.wants_reports or any(map(self._is_due, job.masks)):
                for index, page in enumerate(read_pages(job.source)):
                    self._clean(page, index)
        except EXPECTED as error:
            reason = reason_for(error)
            named = reason.startswith(f"{job.source}: ")
            outcome.error = reason if named else f"{job.source}: {reason}"
        return outcome

    def _write(self, job: Job) -> None:
        if job.page_count > 1:
            pages = (self._clean(page, i) for i, page in enumerate(read_pages(job.source)))
            self.outcome.dropped = write_pages(pages, job.output, job.format)
            return
        photo = read_photo(job.source)
        clean = self._clean(photo, 0)
        same_lossy_format = photo.origin.format is job.format and not photo.origin.lossless
        if same_lossy_format and same_pixels(clean.colour, photo.colour):
            copy_photo(photo, job.source, job.output)
            return
        del photo  # Makes room for the encoder's copy.
        self.outcome.dropped = write_photo(clean, job.output, job.format)

    def _clean(self, page: Photo, index: int) -> Photo:
        # A lossy page is kept, to tell afterwards whether it needs encoding again at all.
        cleaned = self.cleaner.result()(page.rgb(), in_place=page.origin.lossless)
        masks = self.outcome.job.masks
        if masks and self._is_due(masks[index]):
            write_photo(Photo.from_array(cleaned.mask()), masks[index])
        if self.wants_reports:
            self.outcome.reports.append(cleaned.report)
        return page.with_rgb(cleaned.pixels)

    def _is_due(self, path: Path) -> bool:
        return self.overwrite or not path.exists()
