"""HTML pages, each a single file that needs no network. They need the extra `report`."""
