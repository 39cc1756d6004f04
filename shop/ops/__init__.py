"""Operations that span packages: consistency checks, backup, erasure, metrics and readiness."""
