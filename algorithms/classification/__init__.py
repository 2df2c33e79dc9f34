"""Classifiers that scikit-learn fits and that plain arrays then hold, so that they outlive its versions."""
