import pytest


@pytest.fixture(autouse=True)
def home(monkeypatch, tmp_path):
    """No INI file of the developer's is in reach."""
    for name in ("JJB_CONF", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path / "home"
