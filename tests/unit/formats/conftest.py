import pytest


@pytest.fixture
def saved(tmp_path):
    def save(content, name="a"):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return str(tmp_path / name)

    return save
