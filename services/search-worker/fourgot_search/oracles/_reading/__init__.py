"""What several oracles must read: numbers, conversions, places, and other languages than English."""
