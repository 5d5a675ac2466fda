"""Tells the XMP that only makes a panorama play as one from all other XMP."""

import re

from defusedxml.ElementTree import ParseError, fromstring

XMP = re.compile(rb"<x:xmpmeta|<\?xpacket begin|http://ns\.adobe\.com/(xap|xmp)/|<rdf:")
_FRAME = re.compile(
    r"\{(adobe:ns:meta/|http://www\.w3\.org/1999/02/22-rdf-syntax-ns#)\}"
    r"(xmpmeta|RDF|Description|SphericalVideo|about)"
)
_PANORAMA = r"\{http://ns\.google\.com/(photos/1\.0/panorama|videos/1\.0/spherical)/\}"
_GEOMETRY = re.compile(
    _PANORAMA + r"(ProjectionType|UsePanoramaViewer|Spherical|Stitched|StereoMode"
    r"|(CroppedArea|FullPano)\w+Pixels|(Pose|Initial)\w+Degrees|InitialCameraDolly)"
)
_GEOMETRY_VALUE = re.compile(
    r"[-+\d.]*|true|false|equirectangular|cylindrical|mono|left-right|top-bottom", re.IGNORECASE
)
#: A video's projection is not valid without the name of the tool that stitched it.
_TOOL = re.compile(r"\{adobe:ns:meta/\}xmptk|" + _PANORAMA + "StitchingSoftware")


def is_bare_projection(packet: bytes) -> bool:
    """Whether the packet gives a panorama's geometry, and nothing else."""
    try:
        elements = list(fromstring(packet.strip(b"\0 \r\n")).iter())
    except (ParseError, ValueError, LookupError):
        return False
    if b"<!" in packet or any((element.tail or "").strip() for element in elements):
        return False
    fields = [(element.tag, element.text or "") for element in elements]
    fields += [field for element in elements for field in element.items()]
    has_geometry = any(_GEOMETRY.fullmatch(name) for name, _ in fields)
    return has_geometry and all(_is_harmless(name, value.strip()) for name, value in fields)


def _is_harmless(name: str, value: str) -> bool:
    if _GEOMETRY.fullmatch(name):
        return bool(_GEOMETRY_VALUE.fullmatch(value))
    return bool(_TOOL.fullmatch(name) or (_FRAME.fullmatch(name) and not value))
