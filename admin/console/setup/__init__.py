"""The set-up checklist of a new shop."""
