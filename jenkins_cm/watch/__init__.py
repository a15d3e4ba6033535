"""The reconciliation loop."""
