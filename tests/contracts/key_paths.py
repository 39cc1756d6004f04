def list_key_paths(value, prefix=""):
    """The path of each leaf of a JSON value, such as `lines[].sku`. A numeric key is an id, written `*`."""
    if isinstance(value, dict) and value:
        children = [(f"{prefix}.{'*' if key.isdigit() else key}".lstrip("."), item) for key, item in value.items()]
    elif isinstance(value, list) and value:
        children = [(f"{prefix}[]", item) for item in value]
    else:
        return {prefix}
    return {path for child_prefix, item in children for path in list_key_paths(item, child_prefix)}
