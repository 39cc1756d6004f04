"""Order metrics, the dashboard and the order export."""
