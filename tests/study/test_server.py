import html
import http.client
import json
import re
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib.resources import files

import pytest

import veilmeter
from tests.study.panel import Server, crowd, scripted_answer
from veilmeter.web.study.database import open_database


def votes_of(server, state):
    query = (
        "SELECT answer FROM votes JOIN raters ON rater = number WHERE token = ? ORDER BY position"
    )
    return [answer for (answer,) in server.sql(query, state["token"])]


def test_it_listens_on_loopback_behind_a_long_key(server):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/", server.link)
    state, key = server.join(), server.address.path.strip("/")
    media = f"media/{state['token']}/0/0"
    for prefix in ("/", f"/{key[:-1]}/", f"/{key}0/", "/%C3%A9/"):
        for route in ("", "study.js", media):
            assert server.request(prefix + route)[0] == 404
        assert server.request(prefix + "join", {"consent": True, "skill": "skilled"})[0] == 404
    assert server.request(media)[0] == 200
    status, headers, _ = server.request(f"/{key}?participant=7")
    assert (status, headers["location"]) == (307, f"{key}/?participant=7")


def test_only_the_page_and_the_current_trial_are_served(server):
    state = server.join()
    token, video = state["token"], server.plan(state)[0]["files"][0]
    for route in (
        *("study.json", "votes.sqlite", "link.key", "questions.toml", "docs", "openapi.json"),
        *("../study.json", "%2e%2e/study.json", f"media/{video}", f"media/{token}/0/..%2f{video}"),
        *(f"media/{token}/1/0", f"media/{token}/0/1", f"media/{'0' * 32}/0/0", "answer"),
    ):
        status, headers, _ = server.request(route)
        assert (status, headers["content-type"]) == (404, "text/html; charset=utf-8"), route


def test_clips_are_served_in_ranges(server):
    state = server.join()
    whole = (server.folder / "media" / server.plan(state)[0]["files"][0]).read_bytes()
    route = f"media/{state['token']}/0/0"
    status, headers, part = server.request(route, headers={"Range": "bytes=10-99"})
    assert (status, part) == (206, whole[10:100])
    assert headers["content-range"] == f"bytes 10-99/{len(whole)}"
    assert headers["cache-control"] == "no-store"
    status, headers, part = server.request(route, headers={"Range": "bytes=0-"})
    assert (status, part) == (206, whole)
    assert headers["content-range"] == f"bytes 0-{len(whole) - 1}/{len(whole)}"
    assert server.request(route, headers={"Range": f"bytes={len(whole)}-"})[0] == 416


def test_nothing_sent_reveals_a_filter_a_clip_or_an_answer(server):
    state = server.join()
    pages = files("veilmeter.web.study").joinpath("static").iterdir()
    sent = [server.request(page.name)[2].decode() for page in pages]
    sent.append(json.dumps(server.post("resume", token=state["token"])))
    picture_headers = set()
    for trial in server.plan(state):
        assert state.keys() == {"token", "done", "total", "kind", "count"}
        assert state["kind"] == trial["kind"].replace("check", "rating")
        for index, file in enumerate(trial["files"]):
            _, headers, content = server.request(f"media/{state['token']}/{state['done']}/{index}")
            del headers["date"]
            assert not re.search(rb"\b(blur|pixelate|hall|yard)\b", content)
            assert file[:32] not in str(headers)
            if trial["kind"] == "recognition":
                picture_headers.add((str(headers), content[:54]))
        state = server.answer(state, **scripted_answer(trial))
        sent.append(json.dumps(state))
    assert len(picture_headers) == 1
    assert not re.search(r"\b(blur|pixelate|cartoon|mask|hall|yard|expected)\b", " ".join(sent))


def test_a_repeated_vote_counts_once_and_the_first_stands(server):
    state = server.join()
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: server.answer(state, privacy=[0, 1, 2]), range(8)))
    replies.append(server.answer(state, privacy=[5, 5, 5]))
    assert {reply["done"] for reply in replies} == {1}
    assert sum("repeat" not in reply for reply in replies) == 1
    assert votes_of(server, state) == [0, 1, 2]


@pytest.mark.parametrize(
    "wrong",
    [
        *({"privacy": [bad, 0, 0]} for bad in (6, -1, 2.5, "3", True, None, float("nan"), 10**30)),
        {"privacy": [0, 0]},
        {"privacy": [0] * 4},
        {"privacy": [0] * 3, "intelligibility": [0] * 3},
        {"privacy": [0] * 3, "trial": 1},
        {"privacy": [0] * 3, "trial": -1},
        {"privacy": [0] * 3, "token": "' OR 1 --"},
        {"recognition": [1]},
        {},
    ],
)
def test_a_vote_that_does_not_fit_is_refused(server, wrong):
    state = server.join()
    status, _, _ = server.request("answer", {"token": state["token"], "trial": 0} | wrong)
    assert status in (404, 409, 422)
    assert votes_of(server, state) == []


def test_a_place_outside_the_line_up_and_a_trial_past_the_end_are_refused(server):
    state = server.join()
    for trial in server.plan(state):
        if trial["kind"] == "recognition":
            body = {"token": state["token"], "trial": state["done"]}
            assert server.request("answer", body | {"recognition": [state["count"] + 1]})[0] == 422
        state = server.answer(state, **scripted_answer(trial))
    assert server.request("answer", body | {"trial": state["done"], "recognition": [0]})[0] == 409


def test_malformed_and_oversized_requests_are_refused(server):
    assert server.request("join", {"consent": False, "skill": "skilled"})[0] == 422
    assert server.request("join", {"consent": True, "skill": "expert"})[0] == 422
    for body in (b"\xff", b"[" * 20_000, b'{"token": "\\ud800"}'):
        assert server.request("resume", body)[0] == 422
    for header, status in (
        (("Content-Length", "1000000000"), 413),
        (
            ("Transfer-Encoding", "chunked"),
            411,
        ),
    ):
        with closing(http.client.HTTPConnection(server.address.netloc, timeout=60)) as connection:
            connection.putrequest("POST", server.address.path + "answer")
            connection.putheader(*header)
            connection.endheaders()
            assert connection.getresponse().status == status


def test_a_participant_who_returns_is_the_same_rater(server):
    first = server.answer(server.join(participant="p1"), privacy=[1, 1, 1])
    assert server.join("skilled", participant=" p1 ") == first
    assert server.post("resume", participant="p1")["state"] == first
    assert server.post("resume", participant="p2", token=first["token"])["state"] is None


def test_a_hundred_raters_at_once_lose_no_vote(server):
    def rate(number):
        return server.finish(server.join(participant=f"crowd{number}"))

    with ThreadPoolExecutor(100) as pool:
        states = list(pool.map(rate, range(100)))
    for state in states:
        given = [v for t in server.plan(state) for vs in scripted_answer(t).values() for v in vs]
        assert sorted(votes_of(server, state)) == sorted(given)
    assert len({state["code"] for state in states}) == 100


def test_an_acknowledged_vote_survives_a_kill(study):
    with Server(study) as first:
        state = first.answer(first.join(), privacy=[4, 0, 2])
        first.process.kill()
    with Server(study) as second:
        assert second.address.path == first.address.path
        assert second.post("resume", token=state["token"])["state"] == state
        assert votes_of(second, state) == [4, 0, 2]
        assert second.sql("PRAGMA user_version") == [(1,)]
    assert second.process.returncode == 0
    assert "127.0.0.1" not in second.log
    assert not any(b"127.0.0.1" in file.read_bytes() for file in study.glob("*.*"))


def test_a_taken_port_and_a_missing_clip_get_a_message(study, cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = cli("study", "serve", study, "--port", taken.getsockname()[1])
    assert refused.returncode == 2
    assert "another --port" in refused.stderr
    next((study / "media").iterdir()).unlink()
    assert "is missing" in cli("study", "serve", study).stderr


def test_a_later_comment_adds_to_the_first_and_a_repeat_counts_once(server):
    token = server.join()["token"]
    for text in "first", "", "second", "second", "con":
        server.post("comment", token=token, text=text)
    ((kept,),) = server.sql("SELECT comment FROM raters WHERE token = ?", token)
    assert kept == "first\nsecond\ncon"


def test_a_comment_without_room_is_refused_whole(server):
    token = server.join()["token"]
    bodies = [{"token": token, "text": digit * 2000} for digit in "0123456789"]
    assert [server.request("comment", body)[0] for body in bodies] == [200] * 9 + [413]
    assert server.sql("SELECT instr(comment, '9') FROM raters WHERE token = ?", token) == [(0,)]


def test_a_commit_is_flushed_past_the_drives_cache(tmp_path):
    for _state in "new", "stored":
        with open_database(tmp_path, "id") as database:
            assert database._sql.execute("PRAGMA fullfsync").fetchone() == (1,)
            assert database._sql.execute("PRAGMA synchronous").fetchone() == (2,)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_odd_file_names_are_served_and_reported(tmp_path, cli):
    odd = "caf\udce9 #1? 50% $x_$ <b>'顔"
    source, boxes = crowd(odd, 0)
    veilmeter.study.create(source, tmp_path / odd, boxes, filters="blur", jobs=1)
    with Server(tmp_path / odd) as server:
        state = server.join()
        assert server.request(f"media/{state['token']}/0/0")[0] == 200
        server.finish(state)
    printed = cli("study", "results", tmp_path / odd)
    assert printed.returncode == 0, printed.stderr
    shown = "caf\\xe9 #1? 50% $x_$ <b>'顔"
    assert f"{shown}, track" in (tmp_path / odd / "results/votes.csv").read_text("utf-8-sig")
    report = (tmp_path / odd / "results/report.html").read_text("utf-8")
    assert shown in html.unescape(report)
    assert shown not in report


def test_nobody_joins_a_study_that_was_replaced_while_served(study):
    source, boxes = crowd("hall", 0)
    with Server(study) as server:
        veilmeter.study.create(source, study, boxes, filters="blank", overwrite=True)
        assert server.request("join", {"consent": True, "skill": "skilled"})[0] == 409
    with Server(study) as server:
        assert server.finish(server.join())["kind"] == "finished"
