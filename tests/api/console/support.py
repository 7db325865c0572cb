"""Ways to drive the console, and to give the demo something to show."""

import asyncio
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from uuid import uuid4

import pytest

from doxa.packs.pack import SHIPPED
from tests.agents import connect

CHROMIUM = shutil.which("chromium")
needs_browser = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed.")

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 360, "height": 740}
UNDELIVERED = {"@type": "Refund", "forOrder": "shop:order8812", "amount": 19.99}

_EXPLORE = Path(__file__).parents[3] / "examples" / "explore.py"


def sign_in(page, speaker):
    page.goto("/console/sign-in")
    page.locator(f"button[value='{speaker}']").click()
    page.wait_for_url("**/console/browse")


def click_again_and_again(page, control):
    """A double click, and one more click at the same place once the next page is there."""
    control.scroll_into_view_if_needed()
    box = control.bounding_box()
    place = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    with page.expect_navigation():
        page.mouse.dblclick(*place)
    landing = page.url
    page.mouse.click(*place)
    page.wait_for_load_state()
    return landing


def second_tab(page, path):
    tab = page.context.new_page()
    tab.goto(path)
    return tab


def listed(page, name):
    return page.get_by_role("list", name=name).get_by_role("listitem")


def explore(server, speaker):
    command = [sys.executable, _EXPLORE, "--url", server.url, "--speaker", speaker]
    subprocess.run(command, check=True, capture_output=True)


def hold_for_approval(server, token=None):
    """The id of a new action that waits for an admin. The same action would wait only once."""
    example = min((SHIPPED / "ontology/invoices/examples/conforming").iterdir())
    action = json.loads(example.read_bytes()) | {"@id": uuid4().urn}
    response = server.client("scout", token).post("/actions", json=action)
    assert response.status_code == 202, response.text
    return response.json()["approval"]


def halt_a_run(server, term, run=None):
    """The id of this run or a new one, halted by asking for a term that the glossary lacks."""
    run = run or server.client("scout").post("/runs").json()

    async def ask():
        async with connect(server, token=run["token"]) as agent:
            assert (await agent.refused("define_term", term=term))["halted"]

    with ThreadPoolExecutor() as thread:  # Playwright has this one's event loop.
        thread.submit(asyncio.run, ask()).result()
    return run["id"]


def create(server, speaker, type, **properties):
    response = server.client(speaker).post(
        "/entities", json={"type": type, "properties": properties}
    )
    assert response.is_success, response.text
    return response.json()["id"]


def update(server, speaker, text):
    response = server.client(speaker).post("/sparql", data={"update": text})
    assert response.is_success, response.text
