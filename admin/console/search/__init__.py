"""The console section for zero-result queries and synonyms."""
