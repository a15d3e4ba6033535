"""What is kept between runs: receipts, pending refreshes, backups, history and the cache."""

from jenkins_cm.state.directory import StateDirectory, default_state_dir
from jenkins_cm.state.owed import OwedRefreshes
from jenkins_cm.state.receipts import Receipts

__all__ = ["OwedRefreshes", "Receipts", "StateDirectory", "default_state_dir"]
