"""What one fitted forest shows: its importance measures, its effects and its errors."""
