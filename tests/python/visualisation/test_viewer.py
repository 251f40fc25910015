import contextlib
import io
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import mujoco
import numpy as np
import pytest
import trimesh
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from abreast._visualisation.meshes import body_meshes
from abreast._visualisation.scene import Scene

SAMPLE = Path(__file__).parent / "samples" / "log-1.h5"
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# Few pixels, because Chromium draws them without a GPU.
SCREEN = {"viewport": {"width": 1000, "height": 400}, "device_scale_factor": 0.25}
PATIENCE = 60  # s


@pytest.fixture(scope="module")
def chromium():
    assert shutil.which("chromium"), "install the packages in .ci/apt-packages.txt"
    with sync_playwright() as playwright:
        arguments = [*OFFLINE, "--enable-unsafe-swiftshader"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=arguments)


@contextlib.contextmanager
def viewing(chromium, subject):
    """The page of `abreast view`, which must load only from the server and stop on Ctrl-C."""
    arguments = [sys.executable, "-m", "abreast", "view", subject, "--port", "0"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://(127\.0\.0\.1:\d+)", server.stdout.readline())
            with chromium.new_page(**SCREEN) as page:
                requested = []
                page.context.on("request", lambda request: requested.append(request.url))
                page.on("websocket", lambda socket: requested.append(socket.url))
                page.set_default_timeout(1000 * PATIENCE)
                page.goto(address[0])
                yield page
            assert {urlsplit(url).netloc for url in requested} - {""} == {address[1]}
            server.send_signal(signal.SIGINT)
            assert server.wait(PATIENCE) == 130
        finally:
            server.kill()


def eventually(observe):
    deadline = time.monotonic() + PATIENCE
    while not (result := observe()):
        assert time.monotonic() < deadline
    return result


def where_red(page):
    """The mean column of the red pixels, if there are many."""
    red, green, blue = np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB"), int).T
    columns, _ = np.nonzero((red > 150) & (green < 100) & (blue < 100) & (green < blue + 30))
    return columns.mean() if len(columns) > 20 else None


@pytest.mark.system
def test_a_log_shows_its_robot_at_the_chosen_row(chromium):
    with viewing(chromium, SAMPLE) as page:
        page.get_by_label("Play").uncheck()
        row = page.locator("input[inputmode=decimal]").last
        row.fill("0")
        # At the first row, the camera looks straight at the cart.
        middle = SCREEN["viewport"]["width"] * SCREEN["device_scale_factor"] / 2
        eventually(lambda: abs((where_red(page) or 0) - middle) < 2)
        row.fill("25")
        eventually(lambda: (where_red(page) or 0) > middle + 10)


@pytest.mark.system
def test_a_task_runs_pauses_and_resets(chromium):
    with viewing(chromium, "Reacher") as page:
        patience = {"timeout": 1000 * PATIENCE}
        task, episode = (page.locator("input[value]:disabled:visible").nth(i) for i in (0, 1))
        expect(task).to_have_value("abreast/Reacher-v5", **patience)
        expect(episode).to_have_value(re.compile("return -"), **patience)
        page.get_by_label("Play").uncheck()
        page.get_by_role("button", name="Reset", exact=True).click()
        expect(episode).to_have_value("0.00 s, return 0.0", **patience)


@pytest.mark.parametrize(
    "geom",
    [
        'type="sphere" size="0.3"',
        'type="ellipsoid" size="0.2 0.3 0.5"',
        'type="capsule" size="0.2 0.4"',
        'type="cylinder" size="0.3 0.5"',
        'type="box" size="0.2 0.3 0.4"',
        'type="mesh" mesh="wedge"',
        'type="hfield" hfield="hills"',
    ],
)
def test_the_triangles_lie_on_mujocos_surfaces(geom):
    scene = Scene(f"""
        <mujoco>
          <asset>
            <mesh name="wedge" vertex="0 0 0  1 0 0  0 0.5 0  0 0 0.3"/>
            <hfield name="hills" nrow="2" ncol="3" size="1 0.5 0.3 0.1" elevation="0 1 3 2 0 5"/>
          </asset>
          <worldbody><geom {geom} pos="1 2 3" euler="10 20 30"/></worldbody>
        </mujoco>""")
    (mesh,) = body_meshes(scene).values()
    assert isinstance(mesh, trimesh.Trimesh)
    for centre, normal in zip(mesh.triangles_center, mesh.face_normals, strict=True):
        start, hit = centre + 0.05 * normal, np.zeros(1, np.int32)
        distance = mujoco.mj_ray(scene.model, scene.data, start, -normal, None, 1, -1, hit)
        assert distance == pytest.approx(0.05, abs=0.005)
