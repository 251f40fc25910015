"""Checks an installed Abreast. Name modules to import them in that order, and use them together."""

import importlib
import importlib.metadata
import subprocess
import sys
import tempfile
from pathlib import Path

for name in sys.argv[1:]:
    importlib.import_module(name)

import gymnasium as gym  # noqa: E402
import numpy as np  # noqa: E402

import abreast  # noqa: E402

ROOT = Path(__file__).parents[1]
ROCK = (ROOT / "tests/package/rock.xml").read_text()


def check_files() -> None:
    package = Path(abreast.__file__).resolve().parent
    assert package.is_relative_to(Path(sys.prefix).resolve()), package
    names = {file.name for file in importlib.metadata.files("abreast")}
    notices = {file.name for file in ROOT.glob("third_party/*.NOTICE")}
    assert notices and names >= {"_core.pyi", "py.typed", "LICENSE", *notices}, names

    (core,) = package.glob("_core.*.so")
    if sys.platform == "darwin":
        exported = subprocess.check_output(["nm", "-gUj", core], text=True).split()
        assert exported == ["_PyInit__core"], exported
        return
    exported = subprocess.check_output(["nm", "-D", "--defined-only", core], text=True).split()
    assert exported[2::3] == ["PyInit__core"], exported
    # The build's folders may be gone, and are never on another machine.
    dynamic = subprocess.check_output(["readelf", "-d", core], text=True).splitlines()
    assert [line.split()[-1] for line in dynamic if "PATH)" in line] == ["[$ORIGIN]"], dynamic
    assert "not found" not in subprocess.check_output(["ldd", core], text=True)


def check_stepping() -> None:
    envs = gym.make_vec("abreast/Ant-v5", num_envs=64, num_threads=2)
    obs, _ = envs.reset(seed=0)
    for _ in range(20):
        obs, *_ = envs.step(envs.action_space.sample())
    assert np.isfinite(obs).all()
    if torch := sys.modules.get("torch"):
        assert torch.nn.Linear(obs.shape[1], 8)(torch.tensor(obs).float()).isfinite().all()


def check_loading(file: Path) -> None:
    file.write_text(ROCK)
    sim = abreast.Simulator(abreast.Model.load(file), num_envs=1)
    sim.step(500)
    assert abs(sim.qpos[0, 2]) < 5e-3, sim.qpos
    if mujoco := sys.modules.get("mujoco"):
        model = mujoco.MjModel.from_xml_string(ROCK)
        data = mujoco.MjData(model)
        mujoco.mj_step(model, data, 500)
        assert abs(sim.qpos[0, 2] - data.qpos[2]) < 5e-3

    # Exceptions and streams are what two copies of the C++ library would break.
    file.write_text(ROCK.replace("0.05", "high"))
    try:
        abreast.Model.load(file)
    except ValueError as error:
        assert "high" in str(error), error
    else:
        raise AssertionError("a bad file was loaded")


check_files()
check_stepping()
with tempfile.TemporaryDirectory() as folder:
    check_loading(Path(folder, "rock.xml"))
print("The installed package works:", *sys.argv[1:])
