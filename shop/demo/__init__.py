"""The sample shop of `naqd demo`. Its brands are invented; its texts and drawings are model-written."""
