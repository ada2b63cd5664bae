"""Synthetic training triples: a glare image, its clean image and the highlight mask."""

from shr_tf.synth.assets import Assets
from shr_tf.synth.samples import KINDS, make_sample, write_samples
from shr_tf.synth.scene import Line, Sample

__all__ = ["KINDS", "Assets", "Line", "Sample", "make_sample", "write_samples"]
