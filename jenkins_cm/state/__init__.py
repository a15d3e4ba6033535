"""What is kept between runs. Losing any of it but the owed refreshes costs only time."""

from jenkins_cm.state.directory import StateDirectory, default_state_dir
from jenkins_cm.state.owed import OwedRefreshes
from jenkins_cm.state.receipts import Receipts

__all__ = ["OwedRefreshes", "Receipts", "StateDirectory", "default_state_dir"]
