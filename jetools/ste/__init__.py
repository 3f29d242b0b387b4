"""Skip-gram with a vector per word and topic, learned jointly with the topics."""
