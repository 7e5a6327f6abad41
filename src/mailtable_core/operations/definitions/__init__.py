"""Operations that read, apply and save definitions."""
