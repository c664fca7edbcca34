"""What a visitor has loaded and computed, and the work under way. Nothing here draws."""
