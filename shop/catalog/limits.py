"""Limits on product data, shared by the editor, the importer and the API."""

MAX_CODE_LENGTH = 128
MAX_NAME_LENGTH = 300
MAX_DESCRIPTION_LENGTH = 10_000
MAX_LABEL_LENGTH = 200  # a category or a brand
MAX_OPTIONS_LENGTH = 300
MAX_URL_LENGTH = 2000
MAX_PICTURE_COUNT = 20
MAX_VARIANTS_PER_PRODUCT = 2500  # of any status; above Shopify's 2,048, so any of its exports fits
VARIANT_PAGE_SIZE = 100  # variants per MCP response
MAX_PRICE = 100_000_000_000
MAX_STOCK_UNITS = 1_000_000_000

STATUSES = ("active", "hidden", "archived")
