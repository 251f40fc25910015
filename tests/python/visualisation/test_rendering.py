import gc
import os
import pickle
import subprocess
import sys

import gymnasium as gym
import imageio_ffmpeg
import numpy as np
import pytest

import abreast
from abreast._visualisation.renderer import Renderer

SMALL = {"width": 96, "height": 64}
TASKS = [s.name for s in gym.registry.values() if s.namespace == "abreast" and s.name != "Task"]
MIRRORED = [f"{name}-v5" for name in TASKS if f"{name}-v5" in gym.registry]


def python(code, *launcher, **variables):
    unset = ("MUJOCO_GL", "PYOPENGL_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY")
    environment = {key: value for key, value in os.environ.items() if key not in unset}
    command = [*launcher, sys.executable, "-c", f"import abreast, gymnasium as gym\n{code}"]
    return subprocess.run(
        command, env=environment | variables, capture_output=True, text=True, timeout=120
    )


def make(task="Ant-v5", **keywords):
    env = gym.make(f"abreast/{task}", **{"render_mode": "rgb_array", **SMALL, **keywords})
    env.reset(seed=0)
    return env.unwrapped


def make_vec(num_envs):
    return gym.make_vec("abreast/Hopper-v5", num_envs, render_mode="rgb_array", **SMALL)


def gymnasiums_frame(task, qpos, monkeypatch, **keywords):
    # Gymnasium finds no backend by itself where there is no display.
    monkeypatch.setenv("MUJOCO_GL", "egl")
    env = gym.make(task, **{"render_mode": "rgb_array", **SMALL, **keywords}).unwrapped
    env.set_state(qpos, np.zeros(env.model.nv))
    frame = env.render()
    env.mujoco_renderer.viewer.con.free()
    env.close()
    return frame


@pytest.mark.system
@pytest.mark.parametrize("task", MIRRORED)
def test_the_reference_pose_looks_as_in_gymnasium(task, monkeypatch):
    env = make(task)
    env.set_state(env.sim.model.qpos0, np.zeros(env.sim.model.nv))
    frame = env.render()
    assert len(np.unique(frame)) > 20, "the frame is blank"
    expected = gymnasiums_frame(task, env.sim.model.qpos0, monkeypatch, camera_id=-1)
    np.testing.assert_array_equal(frame, expected)


@pytest.mark.system
@pytest.mark.parametrize(
    "keywords",
    [
        {"camera_name": "track"},
        {"camera_id": 0, "render_mode": "depth_array"},
        {"camera_id": 0, "visual_options": {2: True}},
        {"camera_id": -1, "default_camera_config": {"azimuth": 20, "lookat": np.ones(3)}},
    ],
)
def test_camera_keywords_mean_what_they_do_in_gymnasium(keywords, monkeypatch):
    env = make(**keywords)
    for _ in range(5):
        env.step(np.ones(8))
    expected = gymnasiums_frame("Ant-v5", env.sim.qpos[0], monkeypatch, **keywords)
    np.testing.assert_array_equal(env.render(), expected)


@pytest.mark.system
@pytest.mark.parametrize(("keywords", "stays"), [({}, True), ({"camera_id": -1}, False)])
def test_the_default_camera_follows_the_robot(keywords, stays):
    env = make(render_mode="depth_array", **keywords)
    before = env.render()
    env.set_state(env.sim.qpos[0] + 10 * np.eye(15)[0], np.zeros(14))
    assert np.allclose(env.render(), before, atol=1e-3) == stays


@pytest.mark.system
def test_a_bare_robot_is_lit_and_framed_wherever_it_is_even_without_its_meshes(tmp_path):
    (tmp_path / "brick.urdf").write_text("""
        <robot name="brick"><link name="brick">
          <inertial>
            <mass value="1"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/>
          </inertial>
          <visual><geometry><mesh filename="lost.stl"/></geometry></visual>
          <collision><geometry><box size="0.4 0.2 0.1"/></geometry></collision>
        </link></robot>""")
    model = abreast.Model.load(tmp_path / "brick.urdf", floating_base=True, ground=True)
    renderer = Renderer(model, "a task of the user's", **SMALL)
    frames = [renderer.pictures({"qpos": [x, 0, 0.2, 1, 0, 0, 0]})[0] for x in (0, 40)]
    assert np.abs(frames[0].astype(int) - frames[1]).mean() < 2
    red, _, blue = frames[1].T
    assert red[48, 32] == blue[48, 32] > 50, "the grey brick is in the middle"
    assert blue[0, -1] > red[0, -1] > 50, "the floor is tiled and lit"


@pytest.mark.system
@pytest.mark.parametrize("task", ["abreast/Hopper-v5", "abreast/Quadruped-v0"])
def test_rendering_changes_no_result(task):
    drawn, plain = gym.make_vec(task, 2, render_mode="rgb_array", **SMALL), gym.make_vec(task, 2)
    for envs in (drawn, plain):
        envs.reset(seed=1)
        for action in np.random.default_rng(0).uniform(-1, 1, (3, *envs.action_space.shape)):
            envs.step(action)
            if envs is drawn:
                envs.render()
    assert drawn.snapshot() == plain.snapshot()


@pytest.mark.system
@pytest.mark.parametrize("num_envs", [2, 4096])
def test_a_batch_gives_each_robots_frame_and_keeps_it(num_envs):
    envs, single = make_vec(num_envs), make("Hopper-v5")
    envs.reset(seed=0)
    envs.step(np.linspace(-np.ones(3), np.ones(3), num_envs))
    single.set_state(envs.sim.qpos[-1], envs.sim.qvel[-1])
    frames = envs.render()
    envs.reset(seed=1)
    assert len(frames) == num_envs
    np.testing.assert_array_equal(frames[-1], single.render())
    assert not np.array_equal(frames[0], frames[-1])


@pytest.mark.system
def test_a_copy_draws_the_same_and_dropping_it_harms_no_other():
    env = make()
    frame = env.render()
    copy = pickle.loads(pickle.dumps(env))
    np.testing.assert_array_equal(copy.render(), frame)
    env.render()
    del copy
    gc.collect()
    np.testing.assert_array_equal(env.render(), frame)


@pytest.mark.system
@pytest.mark.parametrize("num_envs", [None, 2])
def test_gymnasiums_record_video_works(num_envs, tmp_path):
    if num_envs:
        env = gym.wrappers.vector.RecordVideo(make_vec(num_envs), str(tmp_path / "videos"))
    else:
        env = gym.wrappers.RecordVideo(make("Hopper-v5"), str(tmp_path / "videos"))
    env.reset(seed=0)
    for _ in range(5):
        env.step(np.zeros(env.action_space.shape))
    env.close()
    (video,) = (tmp_path / "videos").iterdir()
    details, *frames = imageio_ffmpeg.read_frames(str(video))
    assert details["size"] == (96 * (num_envs or 1), 64)
    assert len(frames) >= 6


@pytest.mark.system
def test_the_window_shows_the_robot_in_real_time_until_it_is_closed():
    code = """
import time, glfw, numpy as np
from PIL import ImageGrab
env = gym.make("abreast/Ant-v5", render_mode="human", width=96, height=64)
env.reset(seed=0)
start = time.monotonic()
for _ in range(10):
    env.step(np.zeros(8))
assert time.monotonic() - start > 0.35
assert np.asarray(ImageGrab.grab()).max() > 100
glfw.set_window_should_close(env.unwrapped._display._renderer._window._handle, True)
env.step(np.zeros(8))
assert np.asarray(ImageGrab.grab()).max() == 0
env.close()
"""
    result = python(code, "xvfb-run", "--auto-servernum")
    assert result.returncode == 0, result.stderr


def test_a_machine_without_opengl_or_display_is_told_what_to_do(tmp_path):
    code = """
for mode in ("rgb_array", "human"):
    env = gym.make("abreast/Ant-v5", render_mode=mode)
    try:
        env.reset(), env.render()
    except ImportError as error:
        print(error)
"""
    no_drivers = {"__EGL_VENDOR_LIBRARY_DIRS": str(tmp_path), "MUJOCO_GL": "egl"}
    offscreen, window = python(code, **no_drivers).stdout.splitlines()
    assert "apt install libegl1" in offscreen
    assert "needs a display" in window


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"render_mode": "ansi"}, "one of human, rgb_array"),
        ({"width": 0}, "width=0"),
        ({"height": 10**6}, "at most 8192"),
        ({"camera_name": "trak"}, "'track'"),
        ({"camera_id": 1}, "at most 0"),
        ({"camera_id": 0, "camera_name": "track"}, "not both"),
        ({"default_camera_config": {"distanse": 1}}, "distance"),
        ({"default_camera_config": {"lookat": [1, 2]}}, "lookat"),
        ({"visual_options": {999: True}}, "visual_options"),
    ],
)
def test_bad_keywords_are_refused_when_the_environment_is_made(keywords, message):
    with pytest.raises(ValueError, match=message):
        gym.make_vec("abreast/Ant-v5", 2, **{"render_mode": "rgb_array", **keywords})


def test_a_missing_extra_gives_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "mujoco", None)
    with pytest.raises(ImportError, match=r'pip install ".\[render\]"'):
        make().render()


def test_importing_and_stepping_need_no_optional_package():
    optional = {"h5py", "matplotlib", "mujoco", "glfw", "viser", "trimesh", "imageio_ffmpeg"}
    code = "import sys, abreast._cli; gym.make('abreast/Ant-v5').reset(); print(*sys.modules)"
    modules = set(python(code).stdout.split())
    assert "abreast" in modules
    assert not modules & optional
