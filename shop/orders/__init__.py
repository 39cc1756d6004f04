"""Orders: checkout, placement, pricing, validation rules, editing and status transitions."""
