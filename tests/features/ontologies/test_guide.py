"""Follow docs/guide.md: save its files, run its commands, and expect what it shows."""

import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from tests.servers import Server, environment

GUIDE = (Path(__file__).parents[3] / "docs/guide.md").read_text(encoding="utf-8")
FILES = re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)^```", GUIDE, re.MULTILINE | re.DOTALL)
STEPS = re.findall(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", GUIDE, re.MULTILINE)


def test_the_guide_works_as_it_is_written(tmp_path):
    assert len(FILES) + GUIDE.count("```console") == GUIDE.count("```") / 2
    for name, text in FILES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    with ExitStack() as stack:
        address = None
        for command, shown in STEPS:
            if command == "doxa serve &":  # On a free port, and not the usual one.
                address = stack.enter_context(Server(tmp_path / "doxa-data")).url
                continue
            assert address or "localhost" not in command
            script = f'doxa() {{ "{sys.executable}" -m doxa "$@"; }}; {command}'
            printed = subprocess.run(
                ["bash", "-c", script.replace("localhost:8100", address or "")],
                cwd=tmp_path,
                env=environment({}),
                capture_output=True,
                text=True,
                check=False,
            )
            expected = ".*".join(map(re.escape, shown.strip().split("…")))
            assert re.fullmatch(expected, printed.stdout.strip(), re.DOTALL), (command, printed)
