"""The name under which `scan-topics` imports TopicModel."""

from jetools.topic_analysis.topic_model import TopicModel

TopicView = TopicModel
