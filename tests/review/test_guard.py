"""Only the review's own page gets the footage. Every request goes to the test's own server."""

from urllib.parse import urlsplit

import pytest

from tests.review.footage import RED, boxes, opened

FRAME = "api/files/0/frames/0"


@pytest.fixture(scope="module")
def page(clip, tmp_path_factory):
    with opened(clip, tmp_path_factory.mktemp("review") / "t.json", boxes=boxes(RED)) as page:
        yield page


def test_the_link_is_local_and_needed(page, clip, out):
    link = urlsplit(page.link)
    assert (link.hostname, len(link.path.strip("/"))) == ("127.0.0.1", 32)
    with opened(clip, out, boxes=boxes(RED)) as other:
        another = urlsplit(other.link).path
    for start in ("/", another, link.path[:-2] + "/"):
        assert page.http.get(f"http://{link.netloc}{start}{FRAME}").status_code == 404


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "example.invalid"},
        {"host": "127.0.0.1.example.invalid", "origin": "http://127.0.0.1.example.invalid"},
        {"origin": "https://example.invalid"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
    ],
)
def test_another_site_is_refused(page, headers):
    edit = {"id": "a", "revision": 0, "op": "delete", "tracks": [1]}
    assert page.http.get(FRAME, headers=headers).status_code == 403
    assert page.http.post("api/files/0/edits", json=edit, headers=headers).status_code == 403
    assert list(page.tracks()) == [1]


def test_its_own_page_passes_through_a_tunnel_too(page):
    headers = {"host": "localhost:9000", "origin": "http://localhost:9000"}
    assert page.http.get(FRAME, headers=headers).status_code == 200


@pytest.mark.parametrize("path", ["", FRAME, "api/files/0/tracks/1/strip", "api/state", "none"])
def test_nothing_is_cached_embedded_or_loaded_from_elsewhere(page, path):
    headers = page.http.get(path).headers
    assert headers["cache-control"] == "no-store"
    assert headers["cross-origin-resource-policy"] == "same-origin"
    assert headers["content-security-policy"].startswith("default-src 'self';")


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("%2e%2e/app.py", 404),
        ("api/files/1", 404),
        ("api/files/-1", 404),
        ("report", 404),
        ("api/files/0/frames/30", 422),
        ("api/files/0/frames/-1", 422),
        ("api/files/0/boxes?first=0&last=1000", 422),
        ("api/files/0/crop?frame=0&box=1,2,inf,4", 422),
        ("api/files/0/tracks/1/strip?count=33", 422),
        ("api/files/0/tracks/7/strip", 422),
    ],
)
def test_only_that_footage_is_served(page, path, status):
    assert page.http.get(path).status_code == status


def test_requests_are_bounded(page):
    large = page.http.post("api/reviewer", content=bytes(2**20 + 1))
    assert large.status_code == 413
    assert page.http.post("api/reviewer", content=iter([b"{}"])).status_code == 411
    assert page.http.post("api/reviewer", json={"name": "x" * 201}).status_code == 422
