"""The XMP tags by which a photo is shown as a sphere, as bare numbers."""

import re
from typing import TypeAlias

#: The whole-number GPano tags of an equirectangular photo.
Panorama: TypeAlias = dict[str, int]
#: Where the picture lies on the sphere. The compass heading, dates and software are left behind.
_GEOMETRY = (
    "FullPanoWidthPixels",
    "FullPanoHeightPixels",
    "CroppedAreaImageWidthPixels",
    "CroppedAreaImageHeightPixels",
    "CroppedAreaLeftPixels",
    "CroppedAreaTopPixels",
)


def read_panorama(xmp: bytes | str | None) -> Panorama | None:
    """None unless the packet calls the picture equirectangular."""
    text = xmp.decode("latin-1") if isinstance(xmp, bytes) else xmp or ""
    # A tag is written as an attribute or as an element.
    tags = dict(re.findall(r"""[<\s]\w+:(\w+)\s*(?:=\s*["']|>)\s*(-?\w+)""", text))
    if tags.get("ProjectionType", "").lower() != "equirectangular":
        return None
    return {
        name: int(tags[name])
        for name in _GEOMETRY
        if re.fullmatch(r"-?\d{1,9}", tags.get(name, ""))
    }


def panorama_xmp(panorama: Panorama) -> bytes:
    """A new packet that holds these numbers and nothing else."""
    tags = {"ProjectionType": "equirectangular", "UsePanoramaViewer": "True", **panorama}
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description rdf:about="" xmlns:GPano="http://ns.google.com/photos/1.0/panorama/"'
        + "".join(f' GPano:{name}="{value}"' for name, value in tags.items())
        + "/></rdf:RDF></x:xmpmeta>"
    ).encode()
