"""Sign-in, sign-out and a member's own account."""
