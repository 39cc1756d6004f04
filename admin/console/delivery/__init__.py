"""Console section for dispatch, parcels in transit, returns, couriers and cash."""
