"""Embeddings in four bits an axis, and their rough cosines with a probe."""

import numpy as np

_MIDDLE = np.float32(7.5)
_MOST_TOTAL = 30_000  # a sum of products fits 16 bits, whatever its parts do on the way


def encode(embeddings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Codes (people, bytes), the first half of the axes in the low bits, and the scales that give them unit length."""
    halves = _halves(embeddings)
    steps = np.abs(halves).max(axis=(1, 2), keepdims=True, initial=0) / np.float32(7.99) + np.float32(1e-30)
    whole = (halves / steps + 8).astype(np.uint8)
    centred = whole - _MIDDLE
    return whole[:, 0] | whole[:, 1] << 4, (np.einsum("phb,phb->p", centred, centred) + 1e-9) ** -0.5


def scaled(embeddings: np.ndarray) -> np.ndarray:
    """Probes (probes, 2, bytes) as the functions below take them. A probe's products are its cosines times a number."""
    halves = _halves(embeddings)
    most = _MIDDLE * np.sqrt(halves[0].size) * np.linalg.norm(halves, axis=(1, 2), keepdims=True)
    return np.rint(halves * (_MOST_TOTAL / (most + 1e-20))).astype(np.int16)


def levels(codes: np.ndarray) -> np.ndarray:
    """(axes, people): the embeddings, but for their scales. The last axes may be padding."""
    found = np.concatenate([codes.T & 15, codes.T >> 4], dtype=np.float32)
    found -= _MIDDLE
    return found


def products(probes: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """(probes, people)."""
    return probes.reshape(len(probes), -1).astype(np.float32) @ levels(codes)


def products_of_one(probes: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The same to within a half, for one probe and several times faster."""
    from visavox.engine.scanning import add_products

    totals = np.full(len(codes), int(-_MIDDLE * probes.sum()), np.int16)
    add_products(probes[0], np.ascontiguousarray(codes.T), totals)
    return totals


def _halves(embeddings: np.ndarray) -> np.ndarray:
    """Padded to whole passes of the kernel."""
    padded = np.zeros((len(embeddings), 2, 4 * -(-embeddings.shape[1] // 8)), np.float32)
    padded.reshape(len(padded), 2 * padded.shape[2])[:, : embeddings.shape[1]] = embeddings
    return padded
