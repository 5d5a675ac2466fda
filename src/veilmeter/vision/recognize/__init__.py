"""Tells faces apart: the classical recognisers, and deep ones that embed a face."""

from veilmeter.vision.recognize.base import Face, Recognizer
from veilmeter.vision.recognize.deep import DlibNetwork, Embedder, SFace

__all__ = ["DlibNetwork", "Embedder", "Face", "Recognizer", "SFace"]
