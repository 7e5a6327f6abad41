"""The Kafka bus: outbox relay, consumers and topic administration."""
