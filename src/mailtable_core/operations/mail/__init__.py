"""Operations on collected messages, their routing and their senders."""
