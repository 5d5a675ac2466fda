import os
import subprocess
from pathlib import Path

from hypothesis import example, given
from hypothesis import strategies as st

from veilmeter.core.shell import command_line


@given(st.lists(st.binary(max_size=8).map(lambda word: word.replace(b"\0", b"")), min_size=1))
@example([b"it's", b'"$HOME"', b"~", b"*", b"a\nb\\'", b"caf\xe9 1", "Łódź".encode(), b""])
def test_a_shell_reads_back_every_word(words):
    line = command_line("printf", r"%s\0", *map(os.fsdecode, words))
    assert line.isprintable()
    echoed = subprocess.run(["bash", "-c", line], capture_output=True, check=True).stdout
    assert echoed.split(b"\0")[:-1] == words


def test_a_file_is_not_taken_for_an_option():
    assert command_line("ls", "-a", Path("-a")) == "ls -a ./-a"
