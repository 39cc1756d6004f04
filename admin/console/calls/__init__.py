"""The call queue page and the call screen."""
