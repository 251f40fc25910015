import pytest

import trot


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("clips") / "trot.csv"
    path.write_text(trot.as_text(trot.frames()))
    return path
