"""The review's routes. Footage is named by its place in the list, so no other can be reached."""

from concurrent.futures import CancelledError
from pathlib import Path
from typing import Annotated, Literal

from fastapi import Body, FastAPI, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from veilmeter.core.boxes import Boxes
from veilmeter.core.errors import InputError, VeilmeterError
from veilmeter.web.review import pictures, views
from veilmeter.web.review.document import Conflict, Document
from veilmeter.web.review.edits import AnyRequest, Box
from veilmeter.web.review.likeness import similar
from veilmeter.web.review.session import Session

#: Room for the ids of a hundred thousand tracks.
MAX_BODY = 2**20
#: The most frames whose boxes one request gets.
MAX_FRAMES = 1000
_STATIC = Path(__file__).with_name("static")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_TYPES |= {".svg": "image/svg+xml"}
#: A report is one file with its styles and pictures inside. It gets no access to the review.
_REPORT_POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'; "
    "base-uri 'none'; form-action 'none'; sandbox allow-modals"
)
_STATUSES = {Conflict: 409, InputError: 422, VeilmeterError: 503, OSError: 503, CancelledError: 503}
_BOX = TypeAdapter[Box](Box)
Frame = Annotated[int, Query(ge=0)]


class Publish(BaseModel):
    model_config = ConfigDict(extra="forbid")

    overwrite: bool = False
    allow_empty: bool = False
    #: Doubts are not among these: each is settled on its own.
    accept: list[Literal["obscured", "missing", "empty"]] = Field(default_factory=list)


class Routes:
    """Each runs on a thread of its own, so a slow one holds up no other."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def app(self) -> FastAPI:
        app = FastAPI(openapi_url=None, redirect_slashes=False)
        file = "/api/files/{file}"
        for path, get in {
            "/api/state": self.state,
            file: self.document,
            file + "/boxes": self.boxes,
            file + "/frames/{frame}": self.frame,
            file + "/crop": self.crop,
            file + "/tracks/{track}/strip": self.strip,
            file + "/tracks/{track}/similar": self.similar,
            "/report": self.report,
            "/{name:path}": self.page,
        }.items():
            app.add_api_route(path, get)  # type: ignore[arg-type]
        app.post(file + "/edits")(self.edit)
        app.post("/api/reviewer")(self.sign)
        app.post("/api/publish")(self.publish)
        for failure in (*_STATUSES, RequestValidationError, ValidationError):
            app.add_exception_handler(failure, _refusal)
        return app

    def state(self) -> Response:
        return JSONResponse(views.of_session(self._session))

    def document(self, file: int) -> Response:
        return JSONResponse(views.of_document(self._document(file), self._session.cover.margin))

    def boxes(self, file: int, first: Frame, last: Frame) -> Response:
        document = self._document(file)
        if not 0 <= last - document.source.check_frame(first) < MAX_FRAMES:
            raise InputError(f"Ask for 1 to {MAX_FRAMES} frames.")
        return JSONResponse(views.of_boxes(document, first, last))

    def frame(
        self,
        file: int,
        frame: int,
        width: Annotated[int | None, Query(ge=1)] = None,
        published: bool = False,
    ) -> Response:
        document = self._document(file)
        source = document.source
        image = self._session.frames.get(source, frame)
        if published:
            draft, cover = document.ready.draft, self._session.cover
            image = pictures.published(image, frame, source, draft, cover)
        return _picture(pictures.jpeg(image, width))

    def crop(
        self,
        file: int,
        frame: Frame,
        track: int | None = None,
        box: str = "",
        size: Annotated[int, Query(ge=8, le=512)] = pictures.CROP_PIXELS,
    ) -> Response:
        document = self._document(file)
        document.source.check_frame(frame)
        if track is None:
            boxes = Boxes.of(frame, _BOX.validate_python(box.split(",")))
        else:
            boxes = document.ready.draft.track(track).nearest(frame)
        return _picture(pictures.strip(boxes, document.source, size))

    def strip(
        self, file: int, track: int, count: Annotated[int, Query(ge=1, le=32)] = 8
    ) -> Response:
        version = self._document(file).ready
        boxes = pictures.samples(version.draft.track(track), version.source, count)
        response = _picture(pictures.strip(boxes, version.source))
        response.headers["x-frames"] = ",".join(map(str, boxes.frame))
        return response

    def similar(self, file: int, track: int) -> Response:
        version = self._document(file).ready
        with self._session.working():
            found = similar(version.draft.track(track), version.draft, version.source)
        return JSONResponse([{"track": id, "likeness": likeness} for id, likeness in found])

    def edit(self, file: int, request: Annotated[AnyRequest, Body()]) -> Response:
        return JSONResponse(self._session.edit(self._document(file), request)._asdict())

    def sign(self, name: Annotated[str, Body(embed=True, max_length=200)]) -> Response:
        self._session.sign(name.strip())
        return JSONResponse({})

    def publish(self, request: Publish) -> Response:
        self._session.publish(**dict(request))
        return JSONResponse({}, 202)

    def report(self) -> Response:
        audited = self._session.publisher.audited
        if audited is None:
            raise HTTPException(404, "There is no audit yet.")
        page = (audited.folder / "report.html").read_bytes()
        return HTMLResponse(page, headers={"content-security-policy": _REPORT_POLICY})

    def page(self, name: str) -> Response:
        files = {file.relative_to(_STATIC).as_posix(): file for file in _STATIC.rglob("*")}
        file = files.get(name or "index.html")
        if file is None or file.suffix not in _TYPES:
            raise HTTPException(404, "There is no such page.")
        return Response(file.read_bytes(), media_type=_TYPES[file.suffix])

    def _document(self, file: int) -> Document:
        if not 0 <= file < len(self._session.documents):
            raise HTTPException(404, "There is no such file.")
        return self._session.documents[file]


def _picture(jpeg: bytes) -> Response:
    return Response(jpeg, media_type="image/jpeg")


def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError | ValidationError):
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        return JSONResponse({"detail": f"{place}: {fault['msg']}."}, 422)
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    return JSONResponse({"detail": str(error) or "The review has ended."}, status)
