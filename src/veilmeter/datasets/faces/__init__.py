"""Lists a face set's pictures: whose each is, and whether it is in the gallery."""

from veilmeter.datasets.faces.model import FaceSet, Picture
from veilmeter.datasets.faces.opening import FacesLike, open_face_set

__all__ = ["FaceSet", "FacesLike", "Picture", "open_face_set"]
