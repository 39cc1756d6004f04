"""Queries on orders for staff and API clients, which may join the tables of any lower layer."""
