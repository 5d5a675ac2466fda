"""Lists a face set's pictures: whose each is, and whether it is in the gallery."""

from veilmeter.datasets.faces.model import FacePicture, FaceSet
from veilmeter.datasets.faces.opening import FacesLike, open_face_set

__all__ = ["FacePicture", "FaceSet", "FacesLike", "open_face_set"]
