"""Filters of many kinds, for testing whether a score follows the risk of recognition.

D's constants were chosen with `DEVELOPMENT`. `HELD_OUT` played no part in that.
Sizes are shares of the face, and anything random is drawn anew for each picture.
"""

import io
from functools import partial
from zlib import crc32

import av
import cv2
import numpy as np
from skimage import transform

from veilmeter import CustomFilter
from veilmeter.core.images import to_grey, to_rgb
from veilmeter.filters import parse_setting
from veilmeter.portrait import FACE, portrait

STRANGER = portrait()[FACE[1] : FACE[3], FACE[0] : FACE[2]]


def random_for(face):
    return np.random.default_rng(crc32(face.tobytes()))


def like(face, picture):
    picture = np.clip(np.rint(picture), 0, 255).astype(np.uint8)
    return to_grey(picture) if face.ndim == 2 else to_rgb(picture)


def enlarged(face, small, method):
    return cv2.resize(small, face.shape[1::-1], interpolation=method)


def blocks(face, count, method=cv2.INTER_NEAREST):
    return enlarged(face, cv2.resize(face, (count, count), interpolation=cv2.INTER_AREA), method)


def gaussian(face, sigma):
    return like(face, cv2.GaussianBlur(np.float32(face), (0, 0), sigma * min(face.shape[:2])))


def box(face, share):
    return cv2.blur(face, [round(share * min(face.shape[:2]))] * 2)


def median(face, share):
    return cv2.medianBlur(face, min(255, round(share * min(face.shape[:2])) | 1))


def motion(face, share):
    return cv2.blur(face, (round(share * face.shape[1]), 1))


def mask(face, opacity):
    return like(face, face * (1 - opacity))


def noise(face, kept, grain=None):
    """A blend with uniform noise, of single pixels or of `grain` cells across."""
    shape = face.shape if grain is None else (grain, grain, *face.shape[2:])
    cells = np.float32(random_for(face).uniform(0, 255, shape))
    return like(face, kept * face + (1 - kept) * enlarged(face, cells, cv2.INTER_NEAREST))


def noisy_blocks(face, count, sigma):
    small = cv2.resize(np.float32(face), (count, count), interpolation=cv2.INTER_AREA)
    small += random_for(face).normal(0, sigma, small.shape)
    return like(face, enlarged(face, small, cv2.INTER_NEAREST))


def salt(face, share):
    random = random_for(face)
    out = face.copy()
    out[random.random(face.shape[:2]) < share] = 255
    return out


def invert(face):
    return 255 - face


def solarise(face):
    return np.where(face > 128, 255 - face, face)


def posterise(face, levels):
    return face // (256 // levels) * (256 // levels)


def threshold(face):
    return like(face, (to_grey(face) > np.median(to_grey(face))) * 255)


def edges(face):
    grey = cv2.GaussianBlur(to_grey(face), (0, 0), len(face) / 150)
    return like(face, np.hypot(*(cv2.Sobel(grey, cv2.CV_32F, *o) for o in ((1, 0), (0, 1)))))


def part(face, top, bottom, left=0.0, right=1.0):
    height, width = face.shape[:2]
    return np.s_[int(top * height) : int(bottom * height), int(left * width) : int(right * width)]


def clear(face, *where, rest=np.zeros_like):
    out = rest(face)
    out[part(face, *where)] = face[part(face, *where)]
    return out


def bar(face, *where):
    out = face.copy()
    out[part(face, *where)] = 0
    return out


def shift(face, across, down, border=cv2.BORDER_REPLICATE):
    move = np.float32([[1, 0, across * face.shape[1]], [0, 1, down * len(face)]])
    return cv2.warpAffine(face, move, face.shape[1::-1], borderMode=border)


def rotate(face, degrees):
    turn = cv2.getRotationMatrix2D((face.shape[1] / 2, len(face) / 2), degrees, 1)
    return cv2.warpAffine(face, turn, face.shape[1::-1], borderMode=cv2.BORDER_REFLECT)


def mirror(face):
    return face[:, ::-1].copy()


def shuffle(face, count):
    side = 240 // count
    tiles = cv2.resize(face, (side * count,) * 2).reshape(count, side, count, side, -1)
    mixed = random_for(face).permutation(tiles.swapaxes(1, 2).reshape(count**2, side, side, -1))
    whole = mixed.reshape(count, count, side, side, -1).swapaxes(1, 2)
    return enlarged(face, whole.reshape(side * count, side * count, -1), cv2.INTER_AREA)


def stranger(face, share):
    return like(
        face, share * enlarged(face, like(face, STRANGER), cv2.INTER_AREA) + (1 - share) * face
    )


def jpeg(face, side, quality):
    small = cv2.resize(face, (side, side), interpolation=cv2.INTER_AREA)
    _, coded = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return enlarged(face, cv2.imdecode(coded, cv2.IMREAD_UNCHANGED), cv2.INTER_LINEAR)


def h264(face, side, qp):
    file = io.BytesIO()
    small = cv2.resize(to_rgb(face), (side, side), interpolation=cv2.INTER_AREA)
    with av.open(file, "w", "h264") as container:
        stream = container.add_stream("libx264", 25, {"qp": str(qp), "threads": "1"})
        stream.width = stream.height = side
        container.mux(stream.encode(av.VideoFrame.from_ndarray(small, "rgb24")) + stream.encode())
    with av.open(io.BytesIO(file.getvalue()), "r", "h264") as container:
        decoded = next(container.decode(video=0)).to_ndarray(format="rgb24")
    return like(face, enlarged(face, decoded, cv2.INTER_LINEAR))


def built_in(face, setting):
    return parse_setting(setting).apply(face)


def dots(face, count):
    """Blocks that take the colour of one pixel, as some tools make them."""
    small = cv2.resize(face, (count, count), interpolation=cv2.INTER_NEAREST_EXACT)
    return enlarged(face, small, cv2.INTER_NEAREST)


def gamma(face, power):
    return like(face, 255 * (face / 255) ** power)


def ellipse(face):
    half = face.shape[1] // 2, len(face) // 2
    return cv2.ellipse(face.copy(), half, half, 0, 0, 360, 0, -1)


def zoom(face, factor):
    grow = cv2.getRotationMatrix2D((face.shape[1] / 2, len(face) / 2), 0, factor)
    return cv2.warpAffine(face, grow, face.shape[1::-1])


def swirl(face, strength):
    return like(
        face, transform.swirl(face, strength=strength, radius=len(face), preserve_range=True)
    )


def then(first, second):
    return lambda face: second(first(face))


def _filters(*families):
    """From (name, function, argument lists)."""
    return [
        CustomFilter(_bound(function, values), name=" ".join([name, *map(str, values)]))
        for name, function, *cases in families
        for values in (case if isinstance(case, tuple) else (case,) for case in cases or [()])
    ]


def _bound(function, values):
    return lambda region: function(region, *values)


cubic_blocks = partial(blocks, method=cv2.INTER_CUBIC)
linear_blocks = partial(blocks, method=cv2.INTER_LINEAR)
black_shift = partial(shift, border=cv2.BORDER_CONSTANT)

DEVELOPMENT = _filters(
    ("blank", np.zeros_like),
    ("grey", partial(np.full_like, fill_value=128)),
    ("blocks", blocks, 1, 2, 3, 4, 5, 6, 8, 10, 12, 20),
    ("cubic blocks", cubic_blocks, 2, 4, 8),
    ("linear blocks", linear_blocks, 3, 6, 16),
    ("gaussian", gaussian, 0.02, 0.03, 0.05, 0.1, 0.14, 0.2, 0.4, 0.6, 0.8),
    ("box", box, 0.1, 0.25, 0.5, 1.0),
    ("median", median, 0.1, 0.4, 0.9),
    ("motion", motion, 0.2, 1.0),
    ("mask", mask, 0.5, 0.8, 0.9, 0.97, 0.99),
    ("noise", noise, 0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.0),
    ("noise", noise, (0.5, 16), (0.25, 16), (0.1, 16), (0.4, 8), (0.15, 32), (0.03, 32)),
    (
        "noisy blocks",
        noisy_blocks,
        (8, 20),
        (8, 60),
        (16, 60),
        (4, 30),
        (12, 30),
        (6, 100),
        (2, 40),
    ),
    ("salt", salt, 0.5, 0.95, 0.999),
    ("invert", invert),
    ("solarise", solarise),
    ("posterise", posterise, 8, 4, 2),
    ("threshold", threshold),
    ("edges", edges),
    ("inverted blocks", then(invert, partial(blocks, count=2))),
    ("inverted shift", then(invert, partial(shift, across=0.06, down=-0.12))),
    ("dark blur", then(partial(gaussian, sigma=0.04), partial(mask, opacity=0.9))),
    ("noisy blur", then(partial(gaussian, sigma=0.3), partial(noise, kept=0.3))),
    ("clear", clear, (0, 0.5), (0.5, 1), (0.3, 0.5), (0, 0.35), (0, 1, 0, 0.5), (0, 1, 0.65, 1)),
    ("clear", clear, (0.7, 0.9, 0.3, 0.7), (0.25, 0.75, 0.25, 0.75), (0, 0.1, 0, 0.1)),
    ("clear amid blocks", partial(clear, rest=partial(blocks, count=2)), (0.3, 0.5)),
    ("clear amid noise", partial(clear, rest=partial(noise, kept=0.0)), (0.25, 0.6)),
    ("bar", bar, (0.3, 0.5), (0.55, 1), (0.1, 0.9, 0.1, 0.9)),
    ("shift", shift, (0.03, 0.0), (0.1, 0.08), (-0.25, 0.0)),
    ("shift on black", black_shift, (0.0, 0.17), (0.15, -0.15)),
    ("mirror", mirror),
    ("rotate", rotate, 8),
    ("shuffle", shuffle, 4, 12, 30),
    ("stranger", stranger, 1.0, 0.7, 0.4),
    ("jpeg", jpeg, (128, 3), (24, 3)),
    ("h264", h264, (160, 40), (160, 51), (96, 46), (48, 51), (32, 48), (16, 51)),
)

HELD_OUT = _filters(
    ("white", partial(np.full_like, fill_value=255)),
    ("pixelate", built_in, "pixelate=7%", "pixelate=15%", "pixelate=30%", "pixelate=60%"),
    ("blur", built_in, "blur=5%", "blur=18%", "blur=35%", "blur=75%", "gaussian=40%"),
    ("cartoon", built_in, "cartoon@30", "cartoon@100"),
    ("mask", mask, 0.7, 0.95, 0.995),
    ("dots", dots, 3, 9),
    ("gamma", gamma, 0.2, 5),
    ("noise", noise, 0.35, 0.14, 0.07, 0.03, (0.2, 24), (0.05, 48), (0.0, 6)),
    ("noisy blocks", noisy_blocks, (3, 10), (5, 50), (10, 15), (10, 120), (24, 150)),
    ("salt", salt, 0.8, 0.99),
    ("posterise", posterise, 16),
    ("inverted blur", then(invert, partial(gaussian, sigma=0.07))),
    ("inverted mask", then(partial(mask, opacity=0.85), invert)),
    ("posterised blocks", then(partial(blocks, count=7), partial(posterise, levels=4))),
    ("clear", clear, (0.2, 0.55), (0.6, 1), (0, 1, 0.3, 0.7), (0.28, 0.5, 0.15, 0.5)),
    ("clear amid blur", partial(clear, rest=partial(gaussian, sigma=0.3)), (0, 0.45), (0.65, 1)),
    ("ellipse", ellipse),
    ("shift", shift, (0.05, 0.05), (-0.12, 0.2), (0.3, 0.0)),
    ("shifted blocks", then(partial(shift, across=0.1, down=0), partial(blocks, count=9))),
    ("zoom", zoom, 1.15),
    ("swirl", swirl, 1.5),
    ("shuffle", shuffle, 6, 60),
    ("stranger", stranger, 0.9),
    ("h264", h264, (192, 35), (128, 51), (64, 44), (24, 40)),
)
