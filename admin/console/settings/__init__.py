"""Settings pages, generated from the settings model."""
