"""Query processing: parsing, spelling correction, matching, expansion, ranking and pagination."""
