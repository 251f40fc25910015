"""A text file gives the same result however an editor saved it."""

import pytest

import abreast
import mesh_samples
from abreast._tasks.locomotion.task_file import TaskFile
from robot_files import OURS

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
TEXTS = {
    "r.xml": DECLARATION + (OURS / "features/sensors.xml").read_text() + "<!-- 20 °C -->\n",
    "r.urdf": (OURS / "formats/arm.urdf").read_text().replace("hand", "händ"),
    "m.dae": DECLARATION + mesh_samples.collada(),
    "m.obj": mesh_samples.obj() + "# 20 °C\n",
    "m.stl": mesh_samples.text_stl(),
    "t.toml": (OURS / "../python/locomotion/samples/task-1.toml").read_text() + "# 20 °C\n",
}
SAVINGS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16 with CRLF": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le"),
    "big-endian UTF-16": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "blank lines around": lambda text: f"\n{text}\n \n".encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "tabs and trailing spaces": lambda text: text.replace("\n", " \n\t").encode(),
}


@pytest.mark.parametrize("name", TEXTS)
def test_every_way_of_saving_gives_the_same_result(write, name):
    def result(content):
        path = write(f"Mes modèles (2)/{name}", content)
        if path.suffix == ".toml":
            return TaskFile(path).given
        if path.stem == "m":
            path = write("Mes modèles (2)/scene.xml", mesh_samples.scene(f'file="{name}"'))
        model = abreast.Model.load(path)
        return model._fields(), model.body_names

    expected = result(TEXTS[name])
    assert [how for how, save in SAVINGS.items() if result(save(TEXTS[name])) != expected] == []


@pytest.mark.parametrize(
    ("line", "culprit"),
    [("version =\xa01", "no-break space"), ("a = \u201cb\u201d", "quotation mark")],
)
def test_a_word_processors_character_in_a_task_file_is_named(write, line, culprit):
    with pytest.raises(ValueError, match=f"t.toml:1: .*{culprit} in column"):
        TaskFile(write("t.toml", line))
