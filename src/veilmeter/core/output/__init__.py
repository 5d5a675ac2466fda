"""Writes outputs whole or not at all, one run at a time, and over nothing but earlier output."""

from veilmeter.core.output.claim import Claim, claimed, private_folder
from veilmeter.core.output.inputs import Inputs
from veilmeter.core.output.listing import LISTING, OwnFiles, file_digest, record, tidy_listing
from veilmeter.core.output.staging import check_target, discard_stages, staged_file, staged_folder

__all__ = [
    "LISTING",
    "Claim",
    "Inputs",
    "OwnFiles",
    "check_target",
    "claimed",
    "discard_stages",
    "file_digest",
    "private_folder",
    "record",
    "staged_file",
    "staged_folder",
    "tidy_listing",
]
