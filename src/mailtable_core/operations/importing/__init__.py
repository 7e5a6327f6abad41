"""Operations that load mail and data files from disk."""
