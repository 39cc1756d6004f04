"""Staff accounts, roles, authentication and sessions."""
