"""Finding events in continuous data: picks, their association, and locations."""
