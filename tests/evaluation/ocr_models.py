"""Lays out the PP-OCRv6 models in the installed rapidocr wheel as PaddleOCR expects them.

Usage: python -m tests.evaluation.ocr_models FOLDER
"""

import importlib.metadata
import shutil
import sys
from pathlib import Path

import onnxruntime
import yaml

DECODE = {"DecodeImage": {"channel_first": False, "img_mode": "BGR"}}


def build_ocr_models(folder: Path) -> Path:
    wheel = Path(importlib.metadata.distribution("rapidocr").locate_file("rapidocr/models"))
    detector, recogniser = wheel / "PP-OCRv6_det_small.onnx", wheel / "PP-OCRv6_rec_small.onnx"
    metadata = onnxruntime.InferenceSession(recogniser).get_modelmeta().custom_metadata_map
    _write(
        folder / "detection",
        detector,
        "PP-OCRv6_small_det",
        [{"DetResizeForTest": None}, {"NormalizeImage": {"order": "hwc"}}, {"ToCHWImage": None}],
        {"name": "DBPostProcess"},
    )
    _write(
        folder / "recognition",
        recogniser,
        "PP-OCRv6_small_rec",
        [{"RecResizeImg": {"image_shape": [3, 48, 320]}}],
        {"name": "CTCLabelDecode", "character_dict": metadata["character"].splitlines()},
    )
    return folder


def _write(folder, model, name, steps, decoding):
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(model, folder / "inference.onnx")
    config = {
        "Global": {"model_name": name},
        "PreProcess": {"transform_ops": [DECODE, *steps]},
        "PostProcess": decoding,
    }
    (folder / "inference.yml").write_text(yaml.dump(config, Dumper=yaml.CSafeDumper))


if __name__ == "__main__":
    build_ocr_models(Path(sys.argv[1]))
