"""The call center: a queue of call tasks, operators' leases on phone numbers, call outcomes and their undo."""
