"""Parses a variant's options, stored as `Rang: Qora; Oʻlcham: M`."""


def parse_options(text: str) -> dict[str, str]:
    """A value with no name is keyed by its position: `Qora; M` has the options `1` and `2`."""
    options = {}
    for position, part in enumerate(filter(str.strip, text.split(";")), 1):
        name, colon, value = part.partition(":")
        options[name.strip() if colon else str(position)] = (value if colon else name).strip()
    return options
