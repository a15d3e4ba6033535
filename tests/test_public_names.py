"""A program written against a release keeps working: no name goes, and no more is required."""

import pytest

from tests.public_names import public_names
from tests.support import FIXTURES

RELEASES = sorted((FIXTURES / "released").glob("*.txt"))


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_every_released_name_is_still_there(release):
    released, now = set(release.read_text().splitlines()), public_names()
    assert sorted(line for line in released - now if " requires " not in line) == []
    demanded = (line.partition(" requires ") for line in now - released if " requires " in line)
    assert ["".join(parts) for parts in demanded if parts[0] in released] == []
