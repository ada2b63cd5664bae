"""Training steps for a CPU on Keras's PyTorch backend, fused between the convolutions."""

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import keras
import torch
from torch.fx.experimental.proxy_tensor import make_fx

from shr_tf.models import Restorer

Tensors = list[torch.Tensor]


class FusedSteps:
    """Stands in for `model.train_step`, and updates the weights once in `batches_per_update`.

    Each core takes a batch of its own. Splitting one batch would stall them all whenever the
    synthesis takes a core. A gradient may so be one update old, which momentum hides.
    """

    def __init__(self, model: Restorer, batches_per_update: int) -> None:
        torch.set_num_threads(1)
        self.model, self.batches_per_update = model, batches_per_update
        self.weights = [variable.value for variable in model.trainable_variables]
        self.cores = os.process_cpu_count() or 1
        self.threads = ThreadPoolExecutor(self.cores, initializer=lambda: torch.set_num_threads(1))
        self.running: deque[Future[Any]] = deque()
        self.compiled: dict[torch.Size, Callable[..., Any]] = {}
        self.sums = [torch.zeros_like(weight) for weight in self.weights]
        self.summed = 0
        self.update: Callable[[Tensors], None] | None = None

    def __call__(self, batch: tuple[torch.Tensor, dict[str, torch.Tensor]]) -> dict[str, Any]:
        glare, target = batch
        inputs = [x.contiguous() for x in (glare, target["image"], target["mask"])]
        inputs += [weight.detach() for weight in self.weights]
        if glare.shape not in self.compiled:
            self.compiled[glare.shape] = self._compile(inputs)
        self.running.append(self.threads.submit(self.compiled[glare.shape], *inputs))
        if len(self.running) > self.cores:
            self._take(*self.running.popleft().result())
        return {name: mean.result() for name, mean in self.model.trackers.items() if name != "psnr"}

    @torch.no_grad()
    def _take(self, terms: dict[str, torch.Tensor], gradients: Tensors) -> None:
        for name, term in terms.items():
            self.model.trackers[name].update_state(term)
        torch._foreach_add_(self.sums, gradients, alpha=1 / self.batches_per_update)
        self.summed += 1
        if self.summed % self.batches_per_update:
            return
        if self.update:
            self.update(self.sums)
        else:  # Tracing runs it too. The trace is free of Keras's overhead.
            self.update = make_fx(lambda sums: self.model.optimizer.apply(sums))(self.sums)
        torch._foreach_zero_(self.sums)

    def _compile(self, inputs: Tensors) -> Callable[..., Any]:
        def terms_of(glare: Any, clean: Any, mask: Any, *weights: Any) -> dict[str, Any]:
            with keras.StatelessScope(
                list(zip(self.model.trainable_variables, weights, strict=True))
            ):
                outputs = self.model.separate(glare, training=True)
            return self.model.loss_terms(glare, {"image": clean, "mask": mask}, outputs, True)

        forward = make_fx(terms_of, {torch.ops.aten.upsample_bilinear2d.default: _enlarge})(*inputs)

        def with_gradients(*inputs: torch.Tensor) -> tuple[dict[str, Any], Tensors]:
            weights = [weight.detach().requires_grad_() for weight in inputs[3:]]
            with torch.enable_grad():
                terms = forward(*inputs[:3], *weights)
                gradients = torch.autograd.grad(sum(terms.values()), weights)
            return {name: term.detach() for name, term in terms.items()}, list(gradients)

        compiled = torch.compile(
            make_fx(with_gradients)(*inputs), dynamic=False, options={"cpp_wrapper": True}
        )
        compiled(*inputs)  # Here, and not in two threads at once.
        return compiled


def _enlarge(maps: torch.Tensor, size: list[int], *_: Any) -> torch.Tensor:
    """Bilinear doubling by shifts. Its gradient fuses, where that of PyTorch's own scatters."""
    if size[0] != 2 * maps.shape[2]:
        return NotImplemented
    maps = maps.permute(0, 2, 3, 1)
    for axis in (1, 2):
        length = maps.shape[axis]
        before = torch.cat([maps.narrow(axis, 0, 1), maps.narrow(axis, 0, length - 1)], axis)
        after = torch.cat([maps.narrow(axis, 1, length - 1), maps.narrow(axis, -1, 1)], axis)
        halves = [0.75 * maps + 0.25 * neighbour for neighbour in (before, after)]
        maps = torch.stack(halves, axis + 1).flatten(axis, axis + 1)
    return maps.permute(0, 3, 1, 2)
