"""Series: forecasts, simulations, and answers for whole recordings."""
