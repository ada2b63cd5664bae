"""DHAN-SHR's equations in float64 NumPy, with none of the layers' rewrites. One image a call."""

import math

import numpy as np

erf = np.vectorize(math.erf)


def array(variable):
    return np.asarray(variable, np.float64)


def taps(image):
    height, width, _ = image.shape
    padded = np.pad(image, [(1, 1), (1, 1), (0, 0)])
    return [((y, x), padded[y : y + height, x : x + width]) for y, x in np.ndindex(3, 3)]


def conv3x3(image, kernel):
    return sum(shifted @ array(kernel)[tap] for tap, shifted in taps(image))


def project(image, layer):
    """The maps of a `Projections`, each as a matrix of channels by pixels."""
    wide = image @ array(layer.pointwise)
    wide = sum(shifted * array(layer.depthwise)[tap][:, 0] for tap, shifted in taps(wide))
    return np.split(wide.reshape(-1, wide.shape[-1]).T, layer.count)


def unit(matrix):
    return matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-12)


def softmax(logits):
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def channel_attention(image, layer):
    heads = zip(*(np.split(m, layer.heads) for m in project(image, layer.qkv)), strict=True)
    attended = [softmax(unit(q) @ unit(k).T / math.sqrt(len(q))) @ v for q, k, v in heads]
    return np.concatenate(attended).T.reshape(image.shape) @ array(layer.project)


def global_attention(image, layer):
    q, k, v = project(image, layer.qkv)
    return conv3x3((v @ softmax(unit(q).T @ unit(k))).T.reshape(image.shape), layer.project)


def window_attention(image, guide, layer):
    size, shift = layer.size, layer.shift
    height, width, _ = image.shape

    def one_pass(maps, projections, kernel, masked):
        maps = [np.pad(m, [(0, -height % size), (0, -width % size), (0, 0)]) for m in maps]
        result = np.zeros_like(maps[0])
        rows, columns = (np.digitize(range(n), [n - size, n - shift]) for n in result.shape[:2])
        regions = 3 * rows[:, None] + columns
        for row, column in np.ndindex(len(rows) // size, len(columns) // size):
            window = np.s_[row * size : (row + 1) * size, column * size : (column + 1) * size]
            parts = zip(maps, projections, strict=True)
            q, k, v = (matrix for m, part in parts for matrix in project(m[window], part))
            if hasattr(layer, "temperature"):
                attended = softmax(unit(q) @ unit(k).T / array(layer.temperature)) @ v
            else:
                region = regions[window].ravel()
                mask = -100 * masked * (region[:, None] != region)
                attended = v @ softmax(unit(q).T @ unit(k) / size + mask)
            result[window] = conv3x3(attended.T.reshape(size, size, -1), kernel)
        return result[:height, :width]

    first = one_pass([guide, image], [layer.qk, layer.v], layer.project, masked=False)
    rolled = np.roll(first, (-shift, -shift), (0, 1))
    second = one_pass([rolled], [layer.shifted_qkv], layer.shifted_project, masked=True)
    return np.roll(second, (shift, shift), (0, 1))


def frequency_processor(image, layer):
    def dense(values, weights):
        return values @ array(weights[0]) + array(weights[1])

    spectrum = dense(np.fft.fft2(image, axes=(0, 1)).real, layer.mix)
    spectrum = spectrum * (1 + erf(spectrum / math.sqrt(2))) / 2
    hidden = np.maximum(dense(spectrum, layer.mlp[0]), 0)
    for weights in layer.mlp[1:-1]:
        hidden = np.tanh(dense(hidden, weights))
    spectrum = np.clip(spectrum + dense(hidden, layer.mlp[-1]), 0, 1)
    inverse = np.fft.ifft2(spectrum, axes=(0, 1)).real + dense(image, layer.residual)
    fused = dense(np.concatenate([dense(image, layer.bypass), inverse], axis=-1), layer.fuse)
    phase_only = np.fft.ifft2(np.exp(1j * np.angle(np.fft.fft2(fused, axes=(0, 1)))), axes=(0, 1))
    tone = np.correlate(phase_only.real.mean(axis=(0, 1)), array(layer.tone).ravel(), "same")
    return fused / (1 + np.exp(-tone))
