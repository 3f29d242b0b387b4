"""What a trained model says of its topics: their words, labels, quality and quotations."""
