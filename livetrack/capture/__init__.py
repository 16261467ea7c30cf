"""Files, cameras and streams in; recordings out."""
