"""What happens at one origin: cutting the data, building features, tuning and fitting."""
