"""The networks' files: where they come from, that they are the right ones, and how they run."""

import hashlib
import logging
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from veilmeter.core.errors import InputError, VeilmeterError

FOLDER_VARIABLE = "VEILMETER_MODELS"
_log = logging.getLogger("veilmeter")


@dataclass(frozen=True)
class Model:
    """A file on the Hugging Face hub."""

    name: str
    repository: str
    file: str
    sha256: str
    #: How to do without it, for the message when it cannot be had.
    alternative: str

    def path(self) -> Path:
        """The checked file: in the folder `VEILMETER_MODELS` if it is there, else from the hub.

        Raises:
            VeilmeterError: it cannot be had, or it is another file.
        """
        folder = os.environ.get(FOLDER_VARIABLE)
        local = Path(folder, Path(self.file).name).expanduser() if folder else None
        path = local if local is not None and local.is_file() else self._from_hub(folder)
        with path.open("rb") as stream:
            found = hashlib.file_digest(stream, "sha256").hexdigest()
        if found != self.sha256:
            raise InputError(
                f"is not the {self.name} model: its SHA-256 is {found}, not {self.sha256}. "
                f"Replace it with {self.url}",
                path,
            )
        return path

    @property
    def url(self) -> str:
        return f"https://huggingface.co/{self.repository}/resolve/main/{self.file}"

    def _from_hub(self, folder: str | None) -> Path:
        """Download it anonymously: with no token, even if the user has one, and no telemetry."""
        import huggingface_hub as hub
        from rich.filesize import decimal

        # The hash pins the file, so a cached copy needs no word with the hub.
        cached = hub.try_to_load_from_cache(self.repository, self.file)
        if isinstance(cached, str):
            return Path(cached)
        # Its environment variable would come too late in a program that has loaded the library.
        hub.constants.HF_HUB_DISABLE_TELEMETRY = True
        url = hub.hf_hub_url(self.repository, self.file)
        try:
            size = hub.get_hf_file_metadata(url, token=False).size
            _log.info("Downloading the %s model (%s) from %s", self.name, decimal(size or 0), url)
            return Path(hub.hf_hub_download(self.repository, self.file, token=False))
        except Exception as error:  # the hub's, its HTTP client's and the disk's share no base
            place = folder or f"a folder, and set {FOLDER_VARIABLE} to that folder"
            raise VeilmeterError(
                f"the {self.name} model could not be downloaded: {_cause(error)}. "
                f"Put {self.url} into {place}. {self.alternative}"
            ) from error


def _cause(error: Exception) -> str:
    from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled

    if isinstance(error, HfHubHTTPError):
        return f"the hub refused (HTTP {error.response.status_code})"
    if isinstance(error, OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE forbids it"
    if isinstance(error, OSError) and error.strerror:
        return f"it cannot be saved ({error.strerror})"
    return f"the hub is out of reach ({type(error).__name__})"


YUNET = Model(
    "YuNet",
    "opencv/face_detection_yunet",
    "face_detection_yunet_2023mar.onnx",
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    "Or choose --find faces --detector viola-jones, which needs no download but misses many more.",
)
SFACE = Model(
    "SFace",
    "opencv/face_recognition_sface",
    "face_recognition_sface_2021dec.onnx",
    "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
    "Or leave sface out of --recognizers.",
)


def open_session(model: Path | bytes) -> Any:
    """An ONNX Runtime session that runs on its caller's thread. Threads may share it."""
    import onnxruntime

    # For a program that loaded the library before Veilmeter could set ORT_DISABLE_TELEMETRY.
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3  # errors only
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
