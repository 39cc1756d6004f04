"""The console section for products, stock and imports."""
