"""The permanent event log, the transactional outbox and the state of periodic jobs."""
