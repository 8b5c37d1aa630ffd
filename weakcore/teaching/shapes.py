"""Toy data in the square from −1 to 1. A shape takes each row's class, and two uniform numbers, to a point."""

from collections.abc import Callable

import numpy as np

Shape = Callable[[np.ndarray, int, np.ndarray, np.ndarray], np.ndarray]
"""Called as `shape(class of each row, number of classes, u, v)`. Points are complex numbers, x + iy.
The numbers in a shape are chosen by eye, so that its classes lie apart and within the square."""

NOISE_SCALE = 0.3
"""The standard deviation at full noise, at which the classes overlap heavily."""
EDGE = 0.97
"""Noise that pushes a point past this is reflected back."""
EXTENT = 0.96
"""The points are stretched to reach this far, which leaves room to draw the outermost whole."""


def _turn(share: np.ndarray) -> np.ndarray:
    return np.exp(2j * np.pi * share)


def _blobs(group: np.ndarray, count: int, u: np.ndarray, v: np.ndarray) -> np.ndarray:
    return 0.54 * _turn(group / count + 0.11) + 0.82 / count**0.7 * np.sqrt(v) * _turn(u)


def _moons(group: np.ndarray, count: int, u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Arches that face up and down in turn, each hooked into the next."""
    arch, side = (1 + 0.4 * (v - 0.5)) * _turn(u / 2), 1 - 2 * (group % 2)
    x = (arch.real + 1.1 * (group - (count - 1) / 2)) / (0.75 + 0.57 * count)
    return x + 0.75j * side * (arch.imag - 0.2)


def _rings(group: np.ndarray, count: int, u: np.ndarray, v: np.ndarray) -> np.ndarray:
    return 0.92 * (group + 0.25 + 0.6 * np.sqrt(v)) / (count - 0.15) * _turn(u)


def _spiral(group: np.ndarray, count: int, u: np.ndarray, v: np.ndarray) -> np.ndarray:
    return (0.12 + 0.8 * u**0.7) * _turn((group + 1.5 * u + 0.4 * v) / count)


SHAPES: dict[str, Shape] = {"moons": _moons, "blobs": _blobs, "rings": _rings, "spiral": _spiral}


def scatter(shape: str, group: np.ndarray, count: int, noise: float, rng: np.random.Generator) -> np.ndarray:
    """n x 2, filling the square. Noise pushes points about, off the edges and back, and leaves their classes alone."""
    points = SHAPES[shape](group, count, *rng.random((2, len(group))))
    xy = np.column_stack([points.real, points.imag])
    xy += NOISE_SCALE * noise * rng.standard_normal(xy.shape)
    reflected = 2 * EDGE * np.sign(xy) - xy
    xy = np.where(abs(xy) > EDGE, reflected, xy)
    from_0_to_1 = (xy - xy.min(axis=0)) / np.ptp(xy, axis=0)
    return 2 * EXTENT * from_0_to_1 - EXTENT
