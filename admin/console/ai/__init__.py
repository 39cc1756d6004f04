"""The AI channel's status page and the list of test orders."""
