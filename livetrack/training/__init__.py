"""Drawing variations of labelled faces, and fitting the models to them."""
