"""The classifiers and taggers that are trained on top of fixed vectors."""
