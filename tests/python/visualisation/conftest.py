import pytest

from abreast._cli import main


@pytest.fixture
def command(capsys):
    """Runs `abreast`, and gives its exit status and all that it printed."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, "".join(capsys.readouterr())

    return run
