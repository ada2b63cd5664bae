"""The hinge GAN loss (Lim and Ye, 2017)."""

from keras import KerasTensor as Tensor
from keras import ops


def hinge_discriminator_loss(real_scores: Tensor, fake_scores: Tensor) -> Tensor:
    return ops.mean(ops.relu(1 - real_scores)) + ops.mean(ops.relu(1 + fake_scores))


def hinge_generator_loss(fake_scores: Tensor) -> Tensor:
    return -ops.mean(fake_scores)
