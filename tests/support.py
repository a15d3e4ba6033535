"""Places that tests read from."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "fixtures"
EXAMPLES = ROOT / "examples"
# Outside data (real configs, recorded exchanges). Tests that need it skip when it is absent.
SHARED = ROOT.parent / "shared"
