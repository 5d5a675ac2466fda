"""Lists a face set's pictures: whose each is, and whether it is in the gallery."""

from veilmeter.jobs.faces.sets.model import FaceSet, Picture
from veilmeter.jobs.faces.sets.opening import FacesLike, SetOptions, open_face_set

__all__ = ["FaceSet", "FacesLike", "Picture", "SetOptions", "open_face_set"]
