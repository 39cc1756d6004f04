"""Courier accounts: the cash ledger, settlements and corrections."""
