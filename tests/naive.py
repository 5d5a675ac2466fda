"""Slow, obvious twins of the filters and scores, written from their definitions."""

import math
from fractions import Fraction

import cv2
import numpy as np


def bracket(numerator, denominator):
    return max(1, math.floor(Fraction(numerator, denominator) + Fraction(1, 2)))


def odd(size):
    return size if size % 2 else size + 1


def grey(image):
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def pixelate(region, block):
    out = np.empty_like(region)
    for top in range(0, region.shape[0], block):
        for left in range(0, region.shape[1], block):
            cell = np.s_[top : top + block, left : left + block]
            out[cell] = np.floor(region[cell].mean(axis=(0, 1)) + 0.5)
    return out


def cartoon(region, intensity):
    colour = region if region.ndim == 3 else np.dstack([region] * 3)
    smooth = cv2.medianBlur(colour, odd(bracket(7 * intensity, 50)))
    flat = cv2.pyrMeanShiftFiltering(smooth, bracket(4 * intensity, 10), bracket(8 * intensity, 10))
    edges = sum(abs(cv2.Sobel(grey(smooth), cv2.CV_64F, *order)) for order in ((1, 0), (0, 1)))
    out = np.where(edges[..., None] > 20, smooth, flat)
    return out if region.ndim == 3 else out[..., 0]


def filtered(name, region, intensity):
    size = bracket(4 * intensity, 10)
    return {
        "blank": lambda: np.zeros_like(region),
        "blur": lambda: cv2.blur(region, (size, size)),
        "gaussian": lambda: cv2.GaussianBlur(region, (odd(size), odd(size)), 0),
        "pixelate": lambda: pixelate(region, size),
        "mask": lambda: ((region.astype(int) * (100 - intensity) + 50) // 100).astype(region.dtype),
        "cartoon": lambda: cartoon(region, intensity),
    }[name]()


def protection(a, b):
    squares = []
    for one, other in zip(np.atleast_3d(a).T, np.atleast_3d(b).T, strict=True):
        p, q = (np.bincount(x.ravel(), minlength=256) for x in (one, other))
        squares.append(max(0, 1 - np.sqrt(p * q).sum() / one.size))
    return math.sqrt(np.mean(squares))


def utility(a, b):
    a, b = grey(a).astype(float), grey(b).astype(float)
    axes = [np.arange(-r, r + 1) for r in ((min(side, 11) - 1) // 2 for side in a.shape)]
    window = np.outer(*(np.exp(-(axis**2) / (2 * 1.5**2)) for axis in axes))
    window /= window.sum()

    def mean(image):
        views = np.lib.stride_tricks.sliding_window_view(image, window.shape)
        return np.einsum("yxij,ij->yx", views, window)

    mean_a, mean_b = mean(a), mean(b)
    spread = mean(a * a) - mean_a**2 + mean(b * b) - mean_b**2
    covariance = mean(a * b) - mean_a * mean_b
    c1, c2 = 2.55**2, 7.65**2
    luminance = (2 * mean_a * mean_b + c1) / (mean_a**2 + mean_b**2 + c1)
    return float(np.mean(luminance * (2 * covariance + c2) / (spread + c2)))
