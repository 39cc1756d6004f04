"""Indexing: from documents to terms, and from terms to postings."""
