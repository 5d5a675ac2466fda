"""How often D, P and U put two settings in the order of their risks.

    python -m benchmarks.detail [--development] [--rows]

Each setting's risk comes from `veilmeter.faces`, with every attacker. A pair counts if its risks
differ by 0.15 or more, and a tie in the score counts as wrong.
"""

import argparse

import cv2
import numpy as np

import veilmeter
from benchmarks.detail_settings import DEVELOPMENT, HELD_OUT
from benchmarks.timing import data, header, row
from veilmeter.core.images import to_grey
from veilmeter.media import open_source

RISKS = {
    "all": ("pca", "lda", "lbp", "colour", "histogram", "dlib"),
    "dlib and PCA": ("dlib", "pca"),
}
SETS = {"London": {}, "ORL": {"cropped": True, "gallery": 5, "people": 20}}


def plain_correlation(a, b):
    """The simplest score of detail: the squared correlation of high-passed thumbnails."""
    smalls = (
        cv2.resize(np.float32(to_grey(x)), (32, 32), interpolation=cv2.INTER_AREA) for x in (a, b)
    )
    x, y = ((small - cv2.GaussianBlur(small, (0, 0), 1.5)).ravel() for small in smalls)
    return 0.0 if min(x.std(), y.std()) < 1e-3 else np.corrcoef(x, y)[0, 1] ** 2


def one_face_each(name):
    firsts = [min(person.iterdir()) for person in sorted(data(name).iterdir()) if person.is_dir()]
    for picture in (next(open_source(path).read([0])) for path in firsts):
        if "cropped" in SETS[name]:
            yield picture
        elif len(boxes := veilmeter.track(picture, detector="viola-jones")):
            corners = boxes.corners(picture.shape[1::-1])
            left, top, right, bottom = corners[boxes.xywh[:, 2].argmax()]
            yield picture[top:bottom, left:right].copy()


def ordered_rightly(scores, risks):
    pairs = np.subtract.outer(risks, risks) >= 0.15 - 1e-9
    return f"{(np.subtract.outer(scores, scores) > 0)[pairs].mean():.1%}"


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--development", action="store_true")
    parser.add_argument("--rows", action="store_true", help="also print each setting")
    arguments = parser.parse_args()
    filters = DEVELOPMENT if arguments.development else HELD_OUT
    print(f"{len(filters)} settings")
    header("Faces", "Risk from", "D", "Plain correlation", "U", "P", "Lowest D near clear")
    for name, options in SETS.items():
        faces = list(one_face_each(name))
        correlations = {
            own.name: [plain_correlation(face, own.function(face)) for face in faces]
            for own in filters
        }
        clear, *rows = veilmeter.faces(
            data(name),
            filters=filters,
            recognizers=RISKS["all"],
            detectors="yunet" if "cropped" in options else "viola-jones",
            **options,
        ).summary
        scores = np.array(
            [(r.detail, np.mean(correlations[r.filter]), r.utility, -r.protection) for r in rows]
        )
        for source, recognizers in RISKS.items():
            clear_risk, *risks = (
                max(attack.rank1 for attack in r.recognition if attack.recognizer in recognizers)
                for r in (clear, *rows)
            )
            near_clear = scores[np.array(risks) >= clear_risk - 0.05, 0].min()
            row(name, source, *(ordered_rightly(score, risks) for score in scores.T), near_clear)
        for r in sorted(rows, key=lambda r: r.risk) if arguments.rows else ():
            print(f"{r.filter:30} risk {r.risk:.2f} ({r.best_attack.recognizer}) D {r.detail:.2f}")


if __name__ == "__main__":
    main()
