"""Today's forecast: the backtest carried to the newest origin, with intervals and reasons."""
