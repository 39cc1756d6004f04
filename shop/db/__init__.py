"""The data access layer: connections, template-string SQL, atomic statements and the change feed."""
