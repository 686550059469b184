"""Non-parallel style transfer: Section 3.3 of Chen et al. (2018)."""
