"""What each kind of plugin is given, and what it gives back."""
