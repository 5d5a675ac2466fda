"""The scripts that a researcher would write for Nawaz's sweep, on a process pool.

`plain` uses OpenCV's filters and histograms and scikit-image's SSIM, per box and intensity.
`careful` uses `cv2.quality`, prepares the original once, and skips repeated kernel sizes.
"""

from concurrent.futures import ProcessPoolExecutor
from functools import partial

import cv2
import numpy as np
from skimage.metrics import structural_similarity


def rounded(value):
    return max(1, int(value + 0.5))


def blur(patch, intensity):
    size = rounded(0.4 * intensity)
    return cv2.blur(patch, (size, size))


def pixelate(patch, intensity):
    size = rounded(0.4 * intensity)
    height, width = patch.shape[:2]
    blocks = -(-width // size), -(-height // size)
    small = cv2.resize(patch, blocks, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, (width, height), interpolation=cv2.INTER_NEAREST)


def cartoon(patch, intensity):
    smooth = cv2.medianBlur(patch, rounded(7 * intensity / 50) | 1)
    flat = cv2.pyrMeanShiftFiltering(smooth, rounded(0.4 * intensity), rounded(0.8 * intensity))
    edges = sum(abs(cv2.Sobel(grey(smooth), cv2.CV_16S, *order)) for order in ((1, 0), (0, 1)))
    return np.where(edges[..., None] > 20, smooth, flat)


SWEPT = {"blur": blur, "pixelate": pixelate, "cartoon": cartoon}


def grey(patch):
    return cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY)


def histograms(patch):
    return [cv2.calcHist([patch], [channel], None, [256], [0, 256]) for channel in range(3)]


def protection(first, second):
    distances = map(partial(cv2.compareHist, method=cv2.HISTCMP_HELLINGER), first, second)
    return (sum(distance**2 for distance in distances) / 3) ** 0.5


def plain(patch, filters):
    outputs = [np.zeros_like(patch)] if "blank" in filters else []
    outputs += [SWEPT[name](patch, i) for name in filters if name in SWEPT for i in range(1, 101)]
    # scikit-image refuses a patch under 11 pixels.
    if min(patch.shape[:2]) < 11:
        return []
    options = {"gaussian_weights": True, "use_sample_covariance": False, "data_range": 255}
    return [
        (
            protection(histograms(patch), histograms(output)),
            structural_similarity(grey(patch), grey(output), **options),
        )
        for output in outputs
    ]


def careful(patch, filters):
    original, ssim = histograms(patch), cv2.quality.QualitySSIM_create(grey(patch))
    one_for_each_size = {rounded(0.4 * i): i for i in range(1, 101)}.values()
    outputs = (SWEPT[name](patch, i) for name in filters for i in one_for_each_size)
    return [(protection(original, histograms(out)), ssim.compute(grey(out))[0]) for out in outputs]


def score_frame(script, filters, task):
    path, corners = task
    cv2.setNumThreads(1)
    frame = cv2.imread(str(path))
    return [script(frame[top:bottom, left:right], filters) for left, top, right, bottom in corners]


def run(script, filters, tasks, cores):
    """`tasks` are pairs of an image's path and the corners of its boxes."""
    with ProcessPoolExecutor(cores) as pool:
        return list(pool.map(partial(score_frame, script, filters), tasks))
