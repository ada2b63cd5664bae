"""The file that `shr remove --json` writes."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

from shr_tf.files import write_json
from shr_tf.inference.batch import Outcome
from shr_tf.inference.planning import Plan
from shr_tf.outputs import check_absent

FORMAT_VERSION = 1


def write_report(path: Path, model: str, plan: Plan, outcomes: Iterable[Outcome]) -> None:
    ordered = sorted(outcomes, key=lambda outcome: outcome.job.source)
    errors = plan.refused | {o.job.source: o.error for o in ordered if o.error}
    report = {
        "format_version": FORMAT_VERSION,
        "model": model,
        "images": [entry for o in ordered if not o.error for entry in _entries(o)],
        "failed": [{"input": str(source), "error": error} for source, error in errors.items()],
    }
    write_json(path, report)


def check_replaceable(path: Path, plan: Plan) -> None:
    """Raise unless `path` is new, or the report of an earlier run of this same batch."""
    if not path.exists():
        return
    try:
        earlier = {(e["input"], e["output"]) for e in json.loads(path.read_bytes())["images"]}
        continued = earlier <= {(str(job.source), str(job.output)) for job in plan.jobs}
    except ValueError, LookupError, TypeError:
        continued = False
    if not continued:
        check_absent(path)


def _entries(outcome: Outcome) -> Iterator[dict[str, object]]:
    job = outcome.job
    for index, report in enumerate(outcome.reports):
        yield {
            "input": str(job.source),
            "output": str(job.output),
            "page": index + 1,
            "mask": str(job.masks[index]) if job.masks else None,
            **asdict(report),
            "dropped": outcome.dropped,
        }
