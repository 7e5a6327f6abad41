"""Operations on inboxes: their status, polls and authorization."""
