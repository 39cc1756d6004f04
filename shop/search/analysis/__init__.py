"""Text analysis, shared by indexing and querying: tokenizer, morphology, lexicon and phrase parser."""
