"""Turns detections into tracks that also cover the frames in which a target was missed.

What is covered and who it is are decided apart, so that doubt about who never uncovers anyone.

1. `chains` joins detections by position, generously. That decides which of them count.
2. `identities` gives those an id by position and look, strictly. `reunions` gives a target its id
   back after a gap or a doubt, and `owners` checks the ids of faces against their people's.
3. `filling` adds boxes in the gaps and beyond the ends of both.

`pipeline/tracking.py` runs these steps on footage.
"""

from veilmeter.vision.link.rules import Linking

__all__ = ["Linking"]
