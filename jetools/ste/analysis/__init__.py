"""What a trained model says: its topics, and each word's senses."""
